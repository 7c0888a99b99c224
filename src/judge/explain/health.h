/* Tests for bws_causes that go by evidence, whatever the speed. Each is tried on a device, or on
 * the host for its own memory and its adapters. */
#ifndef BWS_JUDGE_EXPLAIN_HEALTH_H
#define BWS_JUDGE_EXPLAIN_HEALTH_H

#include "judge/explain/subject.h"

const char *bws_has_ecc_errors(bws_subject *at);
const char *bws_needs_memory_repair(bws_subject *at);
const char *bws_has_slowdown(bws_subject *at);
const char *bws_has_lesser_pcie_link(bws_subject *at);
const char *bws_has_fewer_nvlinks(bws_subject *at);

/* For a low figure: a read from another domain, whose own cores do not find it slow. */
const char *bws_has_slow_socket_link(bws_subject *at);
/* The same, where they do. */
const char *bws_has_slow_remote_memory(bws_subject *at);

/* What held a GPU back, by the gravest of NVML's clock throttle reasons; NULL where nothing did. */
const char *bws_throttle_name(int32_t reasons);

#endif
