/* The tests that the rows of causes.c name, by the file that has them. */
#ifndef BWS_JUDGE_EXPLAIN_TESTS_H
#define BWS_JUDGE_EXPLAIN_TESTS_H

#include "judge/explain/subject.h"

/* lost.c */
bws_cause_test bws_has_corrupt_data, bws_never_answered, bws_stopped_answering, bws_has_hung,
    bws_has_failed, bws_survey_failed, bws_was_stopped, bws_was_skipped, bws_lacks_memory_probe,
    bws_was_cut_off, bws_lacks_asked_result, bws_has_old_fault;

/* doubts.c */
bws_cause_test bws_owns_too_few_cores, bws_was_busy, bws_has_small_cohort, bws_has_noisy_cohort,
    bws_is_in_slower_mode, bws_was_not_retested, bws_has_busy_far_end;

/* memory.c */
bws_cause_test bws_has_less_memory, bws_has_fewer_cores, bws_has_other_numa_mode,
    bws_has_slow_caches, bws_has_fine_caches, bws_has_other_governor, bws_has_other_firmware,
    bws_has_fewer_huge_pages, bws_has_smaller_domain, bws_has_slow_socket_link,
    bws_has_slow_remote_memory;

/* cores.c */
bws_cause_test bws_has_slow_core, bws_has_busy_core;

/* health.c */
bws_cause_test bws_has_ecc_errors, bws_needs_memory_repair, bws_has_slowdown,
    bws_has_downgraded_link, bws_has_uncorrected_errors, bws_has_more_corrected_errors,
    bws_is_throttled;

/* peak.c */
bws_cause_test bws_is_below_peak;

/* network.c */
bws_cause_test bws_is_under_slow_switch, bws_has_slow_network_link, bws_lacks_sound_partner;
/* Sets `slow_switch` on the hosts under a switch whose uplink is low. */
void bws_find_slow_switches(bws_judgement *judgement);

/* soak.c */
bws_cause_test bws_fades, bws_fades_while_busy;
/* Appends what the host's soaks showed or could not show. Each note begins with "; ". */
void bws_add_soak_notes(const bws_judged_host *host, bws_buffer *text);

#endif
