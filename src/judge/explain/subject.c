#include "judge/explain/subject.h"

#include <stdarg.h>
#include <stdio.h>

const char *bws_because(const bws_subject *at, const char *format, ...)
{
    char why[320];
    va_list args;
    va_start(args, format);
    vsnprintf(why, sizeof why, format, args);
    va_end(args);
    return bws_intern(at->judgement->words, why);
}
