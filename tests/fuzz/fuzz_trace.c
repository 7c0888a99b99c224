/* The trace reader and the classifier: any bytes give an error or a result that adds up, and how
 * they are cut into pieces does not matter. */
#include <stdlib.h>

#include "classify/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unknown accesses where the trace is refused. */
static bws_classification classify(const char *text, size_t size, size_t piece_bytes)
{
    bws_classifier *classifier = bws_classifier_create();
    char *piece = malloc(piece_bytes);
    FILE *in = fmemopen((void *)text, size, "r");
    if (!in || setvbuf(in, piece, _IOFBF, piece_bytes))
        abort();
    bws_error err = {{0}};
    bws_classification result = {.accesses = -1};
    if (!bws_read_trace(in, false, classifier, &err))
        result = bws_classifier_result(classifier);
    else if (!*err.text)
        abort();
    fclose(in);
    free(piece);
    bws_classifier_destroy(classifier);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    bws_classification whole = classify((const char *)data, size, size),
                       pieces = classify((const char *)data, size, size / 2 + 1);
    if (whole.accesses != pieces.accesses || whole.pattern != pieces.pattern ||
        whole.footprint_bytes != pieces.footprint_bytes)
        abort();
    if (whole.accesses >= 0 && (!(whole.confidence >= 0 && whole.confidence <= 1) ||
                                whole.repeated_accesses + whole.setup_accesses > whole.accesses))
        abort();
    return 0;
}
