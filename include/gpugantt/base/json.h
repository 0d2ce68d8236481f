/* The one writer of JSON. The outer two levels get a line for each member. */
#ifndef GPUGANTT_BASE_JSON_H
#define GPUGANTT_BASE_JSON_H

#include "gpugantt/base/nanos.h"

typedef struct {
    Text *out;
    bool compact; /* no spaces, for output that only programs read */
    bool has_members;
    int depth;
} Json;

/* `key` is NULL for a member of an array and for the outermost value. */
void json_open_object(Json *json, const char *key);
void json_close_object(Json *json);
void json_open_array(Json *json, const char *key);
void json_close_array(Json *json);
void json_string(Json *json, const char *key, const char *text); /* valid whatever the bytes; NULL is null */
void json_integer(Json *json, const char *key, int64_t number);  /* UNKNOWN is null */
/* Starts a member whose value, a number or a literal, the caller adds to the text. */
Text *json_member(Json *json, const char *key);

#endif
