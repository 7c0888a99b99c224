/* What every public header needs: linkage, and the error type. */
#ifndef BWSURVEY_API_H
#define BWSURVEY_API_H

#ifdef __cplusplus
#define BWS_API extern "C" __attribute__((visibility("default")))
#else
#define BWS_API __attribute__((visibility("default")))
#endif

/* A function that can fail returns 0 or -1, and on -1 puts one sentence here. It may be NULL. */
typedef struct {
    char text[512];
} bws_error;

/* The library's version, such as "0.1.0". */
BWS_API const char *bws_version(void);

#endif
