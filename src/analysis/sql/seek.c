/* Finding a listed table's rows by their values. A column is sorted when a constraint first names it. */
#include "table.h"

static const KeyedVec *order_by(Table *table, size_t column)
{
    VEC_COVER(table->orders, table->columns.count - 1);
    ColumnOrder *order = &table->orders.items[column];
    for (uint32_t place = 0; !order->is_built && place < table->rows.count; place++) {
        SqlValue value = table->type->cell(table, place, column);
        if (value.kind == VALUE_INTEGER)
            VEC_PUSH(order->order, (Keyed){value.integer, place});
        else if (value.kind == VALUE_TEXT && table->columns.items[column].type == SQL_TEXT)
            VEC_PUSH(order->order, (Keyed){(int64_t)key_of_address(value.text), place});
        else if (value.kind != VALUE_NULL) /* an id beyond 63 bits */
            VEC_PUSH(order->order, (Keyed){INT64_MAX, place});
    }
    if (!order->is_built)
        sort_keyed(order->order.items, order->order.count);
    order->is_built = true;
    return &order->order;
}

static size_t column_named(const Table *table, const char *name)
{
    size_t column = 0;
    while (column < table->columns.count && strcmp(table->columns.items[column].name, name) != 0)
        column++;
    return column;
}

static Nanos longest_row(Table *table, size_t begin, size_t end)
{
    if (known(table->longest))
        return table->longest;
    table->longest = 0;
    for (uint32_t place = 0; place < table->rows.count; place++) {
        SqlValue from = table->type->cell(table, place, begin);
        SqlValue to = table->type->cell(table, place, end);
        if (from.kind == VALUE_INTEGER && to.kind == VALUE_INTEGER)
            table->longest = MAX(table->longest, to.integer - from.integer);
    }
    return table->longest;
}

/* A join on overlap bounds the begin above and the end below. No row begins more than the longest before. */
static Bounds bounds_of_begin(Table *table, const Bounds *bounds, size_t begin)
{
    size_t end = column_named(table, "end_ns");
    Bounds narrowed = bounds[begin];
    if (end < table->columns.count && bounds[end].least > INT64_MIN)
        narrowed.least =
            MAX(narrowed.least, saturating_add(bounds[end].least, -longest_row(table, begin, end)));
    return narrowed;
}

Candidates seek_rows(Table *table, const Bounds *bounds)
{
    if (!table->is_listed)
        table->type->list(table);
    table->is_listed = true;
    Candidates fewest = {NULL, 0, table->rows.count};
    for (size_t column = 0; column < table->columns.count && fewest.end > fewest.first + 1; column++) {
        Bounds own = bounds[column];
        if (own.least == INT64_MIN && own.most == INT64_MAX)
            continue;
        if (strcmp(table->columns.items[column].name, "begin_ns") == 0)
            own = bounds_of_begin(table, bounds, column);
        const KeyedVec *order = order_by(table, column);
        size_t first = VEC_COUNT_BELOW(*order, own.least);
        size_t end = own.most == INT64_MAX ? order->count : VEC_COUNT_BELOW(*order, own.most + 1);
        if (MAX(end, first) - first < fewest.end - fewest.first)
            fewest = (Candidates){order->items, first, MAX(end, first)};
    }
    return fewest;
}
