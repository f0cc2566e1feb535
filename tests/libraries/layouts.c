/* Gives a library the same two rows in several layouts, and then tables that do not fit. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "layouts.h"

/* A library must never release what it borrows. */
static void keep_schema(struct ArrowSchema *schema) { (void)schema, abort(); }
static void keep_array(struct ArrowArray *array) { (void)array, abort(); }

typedef struct column {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[3];
} column;

static void set(column *to, const char *name, const char *format, int64_t offset, const void *first, const void *second) {
    *to = (column){
        {.name = name, .format = format, .release = keep_schema},
        {.length = 3, .null_count = -1, .offset = offset, .n_buffers = second ? 3 : 2, .buffers = to->buffers,
         .release = keep_array},
        {NULL, first, second},
    };
}

static void print(const rw_value *value) {
    switch (value->kind) {
    case RW_NULL: printf("null"); break;
    case RW_BOOL: printf(value->integer ? "true" : "false"); break;
    case RW_INT: printf("%" PRId64, value->integer); break;
    case RW_REAL: printf("%.1f", value->real); break;
    case RW_STRING: printf("%s", value->string); break;
    case RW_LIST:
    case RW_DICT:
        printf(value->kind == RW_LIST ? "[" : "{");
        for (size_t i = 0; i < value->length; i++) {
            printf("%s", i ? ", " : "");
            if (value->kind == RW_DICT) print(&value->keys[i]), printf(": ");
            print(&value->items[i]);
        }
        printf(value->kind == RW_LIST ? "]" : "}");
    }
}

static void show(const char *label, const rw_table *table, const char *field) {
    rw_result *result = layouts_run(table, 1, 2);
    printf("%s: ", label);
    if (result->error) {
        printf("%s", result->error);
        if (result->value(result) || result->text(result, "json")) abort();
    } else {
        print(rw_get(result->value(result), field));
        if (result->text(result, "xml") || rw_get(result->value(result), "other")) abort();
    }
    printf("\n");
    result->release(result);
}

int main(void) {
    column s, n, r, b, unread, words, whole;
    set(&s, "s", "U", 1, (int64_t[]){0, 1, 2, 3, 5}, "_abcc");
    set(&n, "n", "C", 2, (uint8_t[]){9, 9, 1, 2, 3}, NULL);
    set(&r, "r", "i", 1, (int32_t[]){0, 10, 20, 30}, NULL);
    r.buffers[0] = (uint8_t[]){0x0b};
    set(&b, "b", "b", 6, (uint8_t[]){0x80, 0x00}, NULL);
    set(&unread, "unread", "no such format", 0, NULL, NULL);
    set(&whole, "", "+s", 1, NULL, NULL);
    whole.schema.children = (struct ArrowSchema *[]){&b.schema, &unread.schema, &r.schema, &n.schema, &s.schema};
    whole.array.children = (struct ArrowArray *[]){&b.array, &unread.array, &r.array, &n.array, &s.array};
    whole.schema.n_children = whole.array.n_children = 5;
    whole.array.length = 2;
    whole.array.n_buffers = 1;
    rw_table table = {"t", &whole.schema, &whole.array};
    show("sliced", &table, "rows");
    show("kinds", &table, "kinds");

    set(&words, "", "u", 0, (int32_t[]){0, 2, 3, 4}, "ccab");
    set(&s, "s", "c", 0, (int8_t[]){1, 2, 0}, NULL);
    s.schema.dictionary = &words.schema;
    s.array.dictionary = &words.array;
    show("dictionary", &table, "rows");

    _Alignas(16) struct { int32_t length; char text[12]; } views[] = {{1, "a"}, {1, "b"}, {2, "cc"}};
    set(&s, "s", "vu", 0, views, (int64_t[]){0});
    show("views", &table, "rows");

    set(&n, "n", "l", 1, (int64_t[]){0, 1, 2, 3}, NULL);
    show("in place", &table, "rows");

    const int64_t ints[] = {1, 2, -1};
    set(&n, "n", "L", 0, ints, NULL);
    show("too large", &table, "rows");
    set(&n, "n", "g", 0, ints, NULL);
    show("mistyped", &table, "rows");
    set(&n, "n", "l", 0, ints, NULL);
    n.buffers[0] = (uint8_t[]){0x02};
    show("missing", &table, "rows");
    n.array.length = 2;
    show("short", &table, "rows");
    n.schema.name = "m";
    show("absent", &table, "rows");
    whole.buffers[0] = (uint8_t[]){0x03};
    show("null row", &table, "rows");
    whole.array.release = NULL;
    show("released", &table, "rows");
    show("no tables", NULL, "rows");
    return 0;
}
