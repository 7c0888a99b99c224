#include "rdma/library.h"

#include <dlfcn.h>

const char *bws_load_verbs(bws_verbs *verbs)
{
    void *library = dlopen("libibverbs.so.1", RTLD_NOW);
    if (!library)
        return dlerror();
#define LOAD(field, symbol)                                                                        \
    if (!(verbs->field = (__typeof__(verbs->field))dlsym(library, #symbol)))                       \
        return dlerror();
    BWS_VERBS_CALLS(LOAD)
    return NULL;
}
