/* What a driver declares about its events, and the decoded records that it gets back from any format. */
#ifndef GPUGANTT_INPUT_RECORD_H
#define GPUGANTT_INPUT_RECORD_H

#include "gpugantt/base/nanos.h"

enum { COMM_LENGTH = 15 }; /* the kernel cuts a task's name here */
enum { MOST_CALLERS = 24 };
enum { MAX_FIELDS = 10, MAX_CPUS = 8192, MAX_NAME_BYTES = 255, MAX_MESSAGE_BYTES = 4095 };

typedef enum {
    FIELD_NUMBER,  /* sign-extended where the trace says it is signed */
    FIELD_POINTER, /* 0 where the kernel hid it */
    FIELD_TIME,    /* nanoseconds; moves with the file's time offset, as the events do */
    FIELD_NAME,    /* interned, so it should be one of few */
    FIELD_MESSAGE, /* free text: see record_message() */
    /* A name made of its bits' names, as in "D|K"; "" when none has one. Digits where the file has no names.
     */
    FIELD_FLAGS,
} FieldType;

/*
 * `name` is the field's name in trace.dat, and "name=" is always understood in text. `spellings` lists how
 * else text writes it. Both may hold alternatives, separated by '|'. A spelling is a literal and one of:
 *   %u  decimal, or hex after 0x      %s  a name, up to ", " or the next key
 *   %x  hex                           %c  a name that may hold anything, up to the line's last key
 *   %p  pointer                       %r  a name, to the end of the line
 *   %t  seconds with a fraction       %m  a marker's text, to the end of the line
 *   %0 %1 %2  that constant           %w  a name, up to a blank
 *   %u:%u  this field and the next
 * A unit may follow a number, as in "%uKhz".
 */
typedef struct {
    const char *name;
    FieldType type;
    const char *spellings;
    bool optional; /* an event without one of its other fields is an unknown variant, and is not used */
    bool is_stack; /* a message with a line for each of its first callers: "=> function", and maybe more */
    /*
     * On an event's first field, for text that has no keys: cuts it into a value for each field, leaving an
     * absent one's start NULL. After false, the keys are looked for as usual. May be NULL.
     */
    bool (*split)(StrView text, StrView values[MAX_FIELDS]);
} FieldSpec;

typedef union {
    uint64_t number;
    const char *name;
} Value;

typedef enum { FIRED_UNKNOWN, FIRED_IN_TASK, FIRED_IN_SOFTIRQ, FIRED_IN_HARDIRQ, FIRED_IN_BOTH } FiredIn;

/* From an event's common_flags. */
static inline FiredIn fired_in_by_flags(uint8_t flags)
{
    enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
    if (flags & (HARDIRQ | NMI))
        return flags & SOFTIRQ ? FIRED_IN_BOTH : FIRED_IN_HARDIRQ;
    return flags & SOFTIRQ ? FIRED_IN_SOFTIRQ : FIRED_IN_TASK;
}

typedef struct {
    Nanos time;
    const char *comm; /* interned; NULL when unknown */
    int32_t pid;      /* -1 when unknown */
    int32_t tgid;     /* 0 when unknown */
    uint32_t ordinal; /* among all events of its chunk */
    uint16_t words;   /* the record's size in units of 8 bytes */
    uint16_t cpu;
    uint16_t present; /* a bit for each field */
    uint8_t event;    /* index in the catalog, or LOSS_EVENT */
    uint8_t fired_in; /* a FiredIn */
    bool no_cpu;      /* the trace does not say, and `cpu` is 0 */
    bool maybe_cut;   /* the input ends inside its last field */
    Value values[]; /* in the order of the declaration; read them as below, which gives 0 for an absent one */
} Record;

/* Stands where events were lost. */
enum { LOSS_EVENT = UINT8_MAX };

typedef enum {
    ROLE_JOB,
    ROLE_BYSTANDER,  /* the same, but logged in whichever task was running, whose name is not decoded */
    ROLE_BACKGROUND, /* says nothing about jobs */
    ROLE_REREAD,     /* the same, and it comes again with those on demand */
    /* It only adds to the linker's `states`, has no name decoded, and is stepped over unless a read asks for
       it. */
    ROLE_ON_DEMAND,
} EventRole;

static inline bool role_makes_jobs(EventRole role)
{
    return role == ROLE_JOB || role == ROLE_BYSTANDER;
}

typedef struct Linker Linker;

typedef struct {
    const char *names;   /* alternatives, separated by '|' */
    const char *systems; /* where tracefs keeps it; likewise */
    EventRole role;
    void (*handle)(Linker *linker, void *state, const Record *record);
    FieldSpec fields[MAX_FIELDS];
} EventSpec;

static inline bool record_has(const Record *record, unsigned field)
{
    return record->present >> field & 1;
}

static inline bool record_in_interrupt(const Record *record)
{
    return record->fired_in >= FIRED_IN_SOFTIRQ;
}

static inline uint64_t record_u64(const Record *record, unsigned field)
{
    return record_has(record, field) ? record->values[field].number : 0;
}

static inline uint32_t record_u32(const Record *record, unsigned field)
{
    return (uint32_t)record_u64(record, field);
}

static inline int32_t record_i32(const Record *record, unsigned field)
{
    return (int32_t)record_u32(record, field);
}

/* Only Perfetto's own events have fractions. They are carried as a number's bits. */
static inline uint64_t bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline double real_of_bits(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline Nanos record_time(const Record *record, unsigned field)
{
    Nanos time = (Nanos)record_u64(record, field);
    return CLAMP(time, -TIME_LIMIT, TIME_LIMIT);
}

static inline const char *record_name(const Record *record, unsigned field)
{
    return record_has(record, field) ? record->values[field].name : NULL;
}

/* Lives as long as the record. */
static inline const char *record_message(const Record *record, unsigned field)
{
    return (const char *)record + record->values[field].number;
}

#endif
