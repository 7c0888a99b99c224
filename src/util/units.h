/* Quantities as people type and read them. */
#ifndef BWS_UTIL_UNITS_H
#define BWS_UTIL_UNITS_H

#include <stdint.h>

#include "util/text.h"

#define BWS_KIB (UINT64_C(1) << 10)
#define BWS_MIB (UINT64_C(1) << 20)
#define BWS_GIB (UINT64_C(1) << 30)

/* Digits only, from `least` to `most`. */
int bws_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    bws_error *err);
/* A plain decimal number that is not negative, with an optional exponent. */
int bws_parse_number(const char *text, double *value, bws_error *err);
/* 1000003, 32KiB, 1.5 GB. A bare K, M, G or T could mean either, and is refused. */
int bws_parse_bytes(const char *text, uint64_t *bytes, bws_error *err);
/* 380 GB/s. The unit is required. */
int bws_parse_rate(const char *text, double *bytes_per_s, bws_error *err);
/* Of a rate that parses. */
bool bws_rate_is_in_bits(const char *text);
/* 90, 90s, 500ms, 5m, 1h, MM:SS or HH:MM:SS. */
int bws_parse_duration(const char *text, int64_t *duration_ns, bws_error *err);
/* An ISO 8601 date, or date and time, from 1970 to 2199. In UTC unless it has an offset. */
int bws_parse_time(const char *text, int64_t *unix_ns, bws_error *err);
/* 5% gives 0.05. The sign is required. */
int bws_parse_percent(const char *text, double *fraction, bws_error *err);

/* "1.5 GiB"; "?" for a negative count. */
bws_phrase bws_bytes_text(int64_t bytes);
/* In GB/s without the unit, to three figures or more; "-" for unknown. */
bws_phrase bws_gbps_text(double bytes_per_s);
/* The same in Gb/s, with no zeros after the point. */
bws_phrase bws_gigabits_text(double bytes_per_s);
bws_phrase bws_duration_text(int64_t duration_ns);
/* The shortest text that reads back as the same number. */
const char *bws_real_text(double value, char text[32]);

#endif
