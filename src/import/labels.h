/* How launchers mark who printed a line. */
#ifndef BWS_IMPORT_LABELS_H
#define BWS_IMPORT_LABELS_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a line; empty where the length is 0. */
typedef struct {
    const char *at;
    size_t length;
} bws_span;

/* mpirun labels each piece that it reads, so its tags can stand in the middle of a line. */
typedef enum { BWS_NO_TAG, BWS_TAG_OPEN_MPI, BWS_TAG_MPICH } bws_tag_style;

typedef struct {
    bws_span who;  /* a host or a task, or a list of them; empty after a time stamp alone */
    bws_span host; /* of a task, where the launcher says */
    char *rest;
    bws_tag_style tag;
} bws_label_parts;

/* "cn7: " of pdsh and clush, "cn[1-4]: " of clush -bL, "3: " of srun and flux, "[3] " of MPICH, and
 * "[1,3]<stdout>:" of Open MPI. */
bool bws_read_label(char *line, bws_label_parts *label);

/* Where the first tag of that style starts, or NULL. */
char *bws_find_tag(char *text, bws_tag_style style, bws_label_parts *label);

/* What clush, pdsh or srun says of a host or task that failed. dshbak moves the launcher's own name
 * to the heading of a block, and `is_bare` says that the line is in that block. */
bool bws_read_launcher_message(char *line, bool is_bare, bws_label_parts *about);

/* What mpirun says of a rank that died. */
bool bws_read_dead_rank(char *line, bws_label_parts *about);

/* The host list, where these three lines are the heading of a block of dshbak's or clush's. */
bws_span bws_block_hosts(const char *above, const char *line, const char *below);

/* The host, where the line is the heading that Ansible or pssh -i prints above its output. */
bws_span bws_heading_host(const char *line);

/* Such as srun or pdsh@login1: a program that labels its own messages as it would a host's. */
bool bws_is_launcher_label(const char *label);

/* Whether Slurm or mpirun says that it ended the tasks, as both do when one task dies. */
bool bws_reports_cancellation(const char *line);

/* Whether it names a signal that no launcher sends to end a task. */
bool bws_reports_crash(const char *line);

#endif
