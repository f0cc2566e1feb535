/* Calls revenue.rw on a table in C arrays.
 *
 *     rw compile revenue.rw -o librevenue.so
 *     cc main.c -I. -L. -lrevenue -Wl,-rpath,'$ORIGIN' -o revenue && ./revenue
 */

#include <stdio.h>

#include "revenue.h"

/* Arrow marks a live struct by its callback. These own nothing, and rw only borrows them. */
static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

int main(void) {
    enum { ROWS = 3, COLUMNS = 3 };
    const int32_t store_offsets[ROWS + 1] = {0, 5, 10, 15};
    const int16_t units[ROWS] = {3, 10, 4};
    const double prices[ROWS] = {2.5, 1.0, 0.125};

    /* A column's first buffer is NULL if no value is missing. */
    const void *buffers[COLUMNS][3] = {{NULL, store_offsets, "northsouthnorth"}, {NULL, units}, {NULL, prices}};
    struct ArrowSchema fields[COLUMNS] = {
        {.name = "store", .format = "u", .release = release_schema},
        {.name = "units", .format = "s", .release = release_schema},
        {.name = "price", .format = "g", .release = release_schema},
    };
    struct ArrowArray columns[COLUMNS] = {
        {.length = ROWS, .n_buffers = 3, .buffers = buffers[0], .release = release_array},
        {.length = ROWS, .n_buffers = 2, .buffers = buffers[1], .release = release_array},
        {.length = ROWS, .n_buffers = 2, .buffers = buffers[2], .release = release_array},
    };
    struct ArrowSchema schema = {
        .format = "+s",
        .n_children = COLUMNS,
        .children = (struct ArrowSchema *[]){&fields[0], &fields[1], &fields[2]},
        .release = release_schema,
    };
    struct ArrowArray array = {
        .length = ROWS,
        .n_buffers = 1,
        .buffers = (const void *[]){NULL},
        .n_children = COLUMNS,
        .children = (struct ArrowArray *[]){&columns[0], &columns[1], &columns[2]},
        .release = release_array,
    };

    rw_table sales = {"sales", &schema, &array};
    rw_result *result = revenue_run(&sales, 1, 0);
    if (result->error) {
        fprintf(stderr, "%s\n", result->error);
        result->release(result);
        return 1;
    }
    const rw_value *by_store = rw_get(result->value(result), "by_store");
    for (size_t i = 0; i < by_store->length; i++) {
        printf("%s: %.2f\n", by_store->keys[i].string, by_store->items[i].real);
    }
    printf("%s", result->text(result, "json"));
    result->release(result);
    return 0;
}
