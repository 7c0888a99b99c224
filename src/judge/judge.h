/* Verdicts from a survey. Pure functions; docs/reference.md has the rules. */
#ifndef BWS_JUDGE_JUDGE_H
#define BWS_JUDGE_JUDGE_H

#include "judge/compare/compare.h"
#include "judge/explain/sentences.h"
#include "judge/host_groups.h"

/* Judges each host's latest run. Both surveys must be sorted. `baseline` may be NULL. So may the
 * site's `groups`, which must outlive the judgement. */
bws_judgement *bws_judge_survey(const bws_survey *survey, const bws_survey *baseline,
                                const bws_host_groups *groups, double tolerance)
    __attribute__((returns_nonnull));
/* The same in two steps. The second takes over what the first returns, which is NULL for NULL. */
bws_judgement *bws_compare_baseline(const bws_survey *baseline, const bws_host_groups *groups,
                                    double tolerance);
bws_judgement *bws_judge_against(const bws_survey *survey, bws_judgement *past,
                                 const bws_host_groups *groups, double tolerance)
    __attribute__((returns_nonnull));
/* Sorts the survey, and judges it as its file does: no baseline, and the default tolerance. */
bws_judgement *bws_judge_by_default(bws_survey *survey) __attribute__((returns_nonnull));

/* The rows of /hosts of some whole runs, in their order. No host is in two of the runs. */
typedef BWS_LIST(const bws_host *) bws_host_rows;
/* Observes and compares those runs as `like` did the latest ones, but gives no verdicts. */
bws_judgement *bws_compare_runs(const bws_judgement *like, const bws_host_rows *rows)
    __attribute__((returns_nonnull));
/* Compares the earlier runs of a merged survey, the newest first, and calls `visit` with each
 * batch. `is_wanted` may be NULL; it leaves out the batches in which it holds for no earlier row.
 */
void bws_visit_earlier_runs(const bws_judgement *latest,
                            bool (*is_wanted)(const bws_survey *survey, const bws_host *row),
                            void (*visit)(bws_judgement *earlier, void *context), void *context);
/* Sets each host's `old_fault`. */
void bws_find_old_faults(bws_judgement *latest);
/* Judges only what those hosts have and how healthy it is, which gives every finding that is `odd`.
 * It looks at no speed, so its verdicts mean nothing. */
bws_judgement *bws_judge_hardware(const bws_survey *survey, const bws_host_rows *rows)
    __attribute__((returns_nonnull));
/* The hosts of `like` with their transfers as their only facts, compared. */
bws_judgement *bws_compare_transfers(const bws_judgement *like) __attribute__((returns_nonnull));
/* The hosts of `like` with all that observe/health.c knows of them, compared, for the page of
 * `shown`. */
bws_judgement *bws_compare_health(const bws_judgement *like, const bws_host *shown)
    __attribute__((returns_nonnull));

void bws_judgement_destroy(bws_judgement *judgement);

/* Replaces the survey's derived tables and columns. The judgement must be of it, and lives on. */
void bws_record_verdicts(bws_survey *survey, const bws_judgement *judgement);
/* The same with the judgement of bws_judge_by_default. */
void bws_record_default_verdicts(bws_survey *survey);

/* For each measurement, whether it is needed to judge that host against the fleet: its own, and a
 * sample of each cohort. Sorts the survey. The caller frees. */
bool *bws_rows_of_baseline(bws_survey *fleet, const char *host_name);

#endif
