/* Print formats, on their way to libtraceevent. The input is one, and is the event's bytes as well. */
#include "fuzz.h"

#include "input/ftrace/expression.h"
#include "input/ftrace/fields.h"

static const char fields[] = "ID: 1\nformat:\n"
                             "\tfield:int a;\toffset:0;\tsize:4;\tsigned:1;\n"
                             "\tfield:u64 b;\toffset:4;\tsize:8;\tsigned:0;\n"
                             "\tfield:char c[4];\toffset:8;\tsize:4;\tsigned:0;\n"
                             "\tfield:__data_loc char[] d;\toffset:12;\tsize:4;\tsigned:0;\n"
                             "\tfield:const char * fmt;\toffset:0;\tsize:1;\tsigned:0;\n"
                             "\tfield:u32 buf;\toffset:2;\tsize:0;\tsigned:0;\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    StrView input = {(const char *)data, size};
    StringPool *pool = pool_new();
    Formats formats;
    formats_init(&formats, pool, size % 2);
    formats.layout.commit_size = size % 4 < 2 ? 4 : 8;
    Text text = {0};
    static const char *const names[] = {"event", "bprint"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_format(&text, "name: %s\n%s\nprint fmt: %.*s\n", names[i], fields, (int)size, input.start);
        formats_add(&formats, "system", (StrView){text.items, text.count});
        text.count = 0;
    }
    text_format(&text, "0x%x : \"%.*s\"\n", size ? data[0] : 0U, (int)size, input.start);
    formats_add_strings(&formats, (StrView){text.items, text.count});
    Printer *printer = printer_new();
    VEC_EACH(Format, format, formats.events) {
        format_parse(&formats, format);
        print_event(printer, &formats, format, input, &text);
        describe_fields(printer, &formats, format, input, &text);
        Symbols symbols = symbols_of_field(&formats, format, format->fields.items);
        VEC_FREE(symbols.names);
    }
    printer_free(printer);
    VEC_FREE(text);
    formats_free(&formats);
    pool_free(pool);
    return 0;
}
