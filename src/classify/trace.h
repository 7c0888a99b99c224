/* Reads an address trace into a classifier. */
#ifndef BWS_CLASSIFY_TRACE_H
#define BWS_CLASSIFY_TRACE_H

#include <stdio.h>

#include "bwsurvey/classifier.h"

/* With `hex`, every address is hexadecimal. Otherwise the first lines tell the base of those that
 * have no 0x. An error names the line. */
int bws_read_trace(FILE *in, bool hex, bws_classifier *classifier, bws_error *err);

#endif
