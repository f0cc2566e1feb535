#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef RW_TYPES
#define RW_TYPES

/* A struct array with one child for each column. It is borrowed for one call, and never released. */
typedef struct rw_table {
    const char *name;
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
} rw_table;

typedef enum rw_kind { RW_NULL, RW_BOOL, RW_INT, RW_REAL, RW_STRING, RW_LIST, RW_DICT } rw_kind;

/* Tuples and sets are lists. Records and variants are dictionaries. Dates and timestamps are ISO strings. */
typedef struct rw_value {
    rw_kind kind;
    int64_t integer;              /* of an int or a bool */
    double real;                  /* of a real or an int */
    const char *string;           /* UTF-8, followed by a zero */
    size_t length;                /* the bytes of a string, or the items of a list or a dictionary */
    const struct rw_value *keys;  /* of a dictionary */
    const struct rw_value *items; /* of a list or a dictionary */
} rw_value;

/* It owns all that is reached through it. One thread at a time may call its functions. */
typedef struct rw_result {
    /* NULL if the run succeeded. */
    const char *error;
    /* NULL after an error. */
    const rw_value *(*value)(struct rw_result *);
    /* The value as "json", "csv" or "table". NULL after an error, or for any other format. */
    const char *(*text)(struct rw_result *, const char *format);
    void (*release)(struct rw_result *);
} rw_result;

/* The item under a string key, such as a record's field. NULL if there is none, or if `dict` is NULL. */
static inline const rw_value *rw_get(const rw_value *dict, const char *key) {
    size_t length = strlen(key);
    for (size_t i = 0; dict && dict->kind == RW_DICT && i < dict->length; i++) {
        const rw_value *own = &dict->keys[i];
        if (own->kind == RW_STRING && own->length == length && memcmp(own->string, key, length) == 0) {
            return &dict->items[i];
        }
    }
    return NULL;
}

#endif
