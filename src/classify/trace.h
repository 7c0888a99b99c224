/* Reads an address trace, in pieces of any size, into a classifier. */
#ifndef BWS_CLASSIFY_TRACE_H
#define BWS_CLASSIFY_TRACE_H

#include "bwsurvey/classifier.h"

typedef struct bws_trace bws_trace;

/* With `hex`, every address is hexadecimal. Otherwise the first lines tell the base of those that
 * have no 0x. */
bws_trace *bws_trace_create(bws_classifier *classifier, bool hex);
void bws_trace_destroy(bws_trace *trace);

/* The errors of both name the line. Nothing more may be fed after one. */
int bws_trace_feed(bws_trace *trace, const char *data, size_t bytes, bws_error *err);
int bws_trace_end(bws_trace *trace, bws_error *err);

#endif
