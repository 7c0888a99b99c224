/* How text for people names a probe and gives its rate. Files, flags and tags keep the labels. */
#ifndef BWS_MODEL_PROBE_WORDS_H
#define BWS_MODEL_PROBE_WORDS_H

#include "util/text.h"

bool bws_is_network_access(const char *access);
/* "sends" or "receives", to follow a device's name. Any other access keeps its label. */
const char *bws_access_verb(const char *access);
/* The same as "sending" or "receiving", for where a sentence needs a noun. */
const char *bws_access_noun(const char *access);

/* "210.5 GB/s". Networks are sold in bits, so theirs is "5.00 GB/s (40 Gb/s)". */
bws_phrase bws_rate_text(double bytes_per_s, bool is_network);
/* The same without "GB/s", for where a heading gives that unit. */
bws_phrase bws_bare_rate_text(double bytes_per_s, bool is_network);
/* " (40 Gb/s)", or nothing where the rate is unknown. */
bws_phrase bws_bits_beside(double bytes_per_s);

#endif
