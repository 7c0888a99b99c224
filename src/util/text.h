/* Strings: building, splitting, ordering and making them safe to show. */
#ifndef BWS_UTIL_TEXT_H
#define BWS_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"

/* Growable bytes, always followed by a terminator once anything was added. All zero is empty. */
typedef BWS_LIST(char) bws_buffer;

void bws_buffer_add(bws_buffer *buffer, const void *data, size_t bytes);
void bws_buffer_printf(bws_buffer *buffer, const char *format, ...) BWS_PRINTF(2);
/* The contents as a string that the caller frees; leaves the buffer empty. */
char *bws_buffer_take(bws_buffer *buffer) __attribute__((returns_nonnull));

/* A list that owns its strings. */
typedef BWS_LIST(char *) bws_strings;

void bws_strings_add(bws_strings *strings, const char *text);
void bws_strings_printf(bws_strings *strings, const char *format, ...) BWS_PRINTF(2);
void bws_strings_free(bws_strings *strings);
/* Appends the trimmed pieces of `text`, empty ones too. */
void bws_split(const char *text, char separator, bws_strings *pieces);

/* snprintf for text that may be cut short. Returns `text`. */
char *bws_format(char *text, size_t size, const char *format, ...) BWS_PRINTF(3);
#define BWS_FORMAT(array, ...) bws_format(array, sizeof(array), __VA_ARGS__)

/* Cuts white space from both ends, in place. */
char *bws_trim(char *text);
char *bws_lower(char *text);
static inline bool bws_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The index of `text` among `names` in any letter case, or -1. NULL names are passed over. */
int bws_find_name(const char *text, const char *const *names, size_t count);

/* cn2 before cn10. Zero only for equal strings. */
int bws_natural_compare(const char *a, const char *b);
/* The same order, for sorting an array of strings. */
int bws_compare_texts(const void *a, const void *b);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t bws_utf8_length(const char *text, size_t available);
/* The first byte that is not well-formed UTF-8, or else the terminator. */
const char *bws_end_of_utf8(const char *text);

/* A short string by value, so that it can be made inside an argument list. */
typedef struct {
    char text[256];
} bws_phrase;

bws_phrase bws_phrase_of(const char *format, ...) BWS_PRINTF(1);

/* With control characters escaped, for a terminal. */
bws_phrase bws_printable(const char *text);

/* "s" unless the count is one. */
const char *bws_plural(size_t count);

/* Quoted only where a shell needs it. */
void bws_add_shell_word(bws_buffer *line, const char *word);
char *bws_command_line(int argc, char **argv);

#endif
