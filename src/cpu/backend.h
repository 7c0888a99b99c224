#ifndef BWS_CPU_BACKEND_H
#define BWS_CPU_BACKEND_H

#include "probe/backend.h"

/* A NUMA domain, driven by one pinned thread on each of its planned CPUs. */
extern const bws_backend bws_cpu_backend;

#endif
