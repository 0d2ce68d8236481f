#include "support.h"

#include "input/ftrace/fields.h"

TEST(unprintable_bytes_do_not_end_a_format)
{
    static const char description[] = "name: event\nID: 1\nformat:\n"
                                      "\tfield:u8 a;\toffset:0;\tsize:1;\tsigned:0;\n\n"
                                      "print fmt: \"\xc2\xb5s=%d \x7f, x\xe2\x86\x92\", REC->a\n";
    const char event[16] = {42}; /* padded */
    StringPool *pool = pool_new();
    Formats formats;
    formats_init(&formats, pool, false);
    formats.layout.commit_size = 8;
    formats_add(&formats, "system", str_of(description));
    format_parse(&formats, &VEC_LAST(formats.events));
    Printer *printer = printer_new();
    Text text = {0};
    assert_true(print_event(printer, &formats, &VEC_LAST(formats.events), (StrView){event, 1}, &text));
    assert_string_equal(text_string(&text), "?s=42  , x?");
    VEC_FREE(text);
    printer_free(printer);
    formats_free(&formats);
    pool_free(pool);
}

RUN_TESTS(cmocka_unit_test(unprintable_bytes_do_not_end_a_format))
