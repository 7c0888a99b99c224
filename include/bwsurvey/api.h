/* What every public header needs: linkage, and the error type. */
#ifndef BWSURVEY_API_H
#define BWSURVEY_API_H

#ifdef __cplusplus
#define BWS_API extern "C" __attribute__((visibility("default")))
#else
#define BWS_API __attribute__((visibility("default")))
#endif

/* A function that can fail returns -1 or a NULL handle, and then puts one sentence and a code here.
 * It may be NULL. The code is kept in the last byte, behind the sentence's terminator. */
typedef struct {
    char text[512];
} bws_error;

/* Later versions may add to these. */
typedef enum {
    BWS_ERROR_NONE,         /* of a bws_error that is all zero */
    BWS_ERROR_INVALID,      /* an argument cannot be used */
    BWS_ERROR_NO_MEMORY,    /* the call gave back what it had taken */
    BWS_ERROR_NOT_FOUND,    /* there is no such file, table, column, row or finding */
    BWS_ERROR_UNREADABLE,   /* the system refused to read the file */
    BWS_ERROR_NOT_A_SURVEY, /* it is another kind of file */
    BWS_ERROR_DAMAGED,      /* it is cut short, damaged or inconsistent */
    BWS_ERROR_NEWER_FORMAT, /* it takes a later version of bwsurvey */
    BWS_ERROR_NO_READER     /* the reader module, or the HDF5 that it needs, did not load */
} bws_error_kind;

BWS_API bws_error_kind bws_error_code(const bws_error *err);

/* The library's version, such as "0.3.0". */
BWS_API const char *bws_version(void);

#endif
