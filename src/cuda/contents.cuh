/* The untimed kernels, which fill the buffers and check them. A block takes one tile of words. */
#ifndef BWS_CUDA_CONTENTS_CUH
#define BWS_CUDA_CONTENTS_CUH

#include "cuda/passes.cuh"

#define EACH_INDEX(index, job)                                                                     \
    for (uint64_t index = (job)->first + element_of(blockIdx.x, 0, threadIdx.x), k_ = 0;           \
         k_ < BWS_CUDA_DEPTH && index < (job)->first + (job)->count; k_++, index += blockDim.x)

/* A GPU cannot make a misaligned access, so after some +offsets a word is taken in pieces. */
DEVICE unsigned piece_bytes(const bws_cuda_job *job)
{
    return job->unit_bytes < BWS_WORD_BYTES ? job->unit_bytes : BWS_WORD_BYTES;
}

DEVICE void put_word(const bws_cuda_job *job, int role, uint64_t word, uint64_t value)
{
    for (unsigned byte = 0; byte < BWS_WORD_BYTES; byte += piece_bytes(job)) {
        element piece = {value >> 8 * byte, 0};
        store(job->buffers[role] + word * BWS_WORD_BYTES + byte, piece_bytes(job), piece);
    }
}

DEVICE void expect_word(const bws_cuda_job *job, int role, uint64_t word, uint64_t expected)
{
    uint64_t found = 0;
    for (unsigned byte = 0; byte < BWS_WORD_BYTES; byte += piece_bytes(job))
        found |= load(job->buffers[role] + word * BWS_WORD_BYTES + byte, piece_bytes(job)).low
                 << 8 * byte;
    if (found != expected && add_atomically(&job->report->wrong_words, 1) == 0) {
        job->report->wrong_role = (uint64_t)role;
        job->report->wrong_byte = word * BWS_WORD_BYTES;
        job->report->found = found;
        job->report->expected = expected;
    }
}

DEVICE uint64_t filled_word(const bws_cuda_job *job, int role, uint64_t word)
{
    return bws_data_word(job->seeds[role], word);
}

DEVICE uint64_t stored_word(const bws_cuda_job *job, uint64_t word)
{
    if (job->kind == BWS_WRITE)
        return bws_written_word(job->write_seed, job->round, word);
    return bws_result_word(job->kind, filled_word(job, BWS_CUDA_FROM, word),
                           filled_word(job, BWS_CUDA_ALSO, word));
}

DEVICE void fill_words(const bws_cuda_job *job)
{
    EACH_INDEX (word, job) {
        UNROLLED
        for (int role = 0; role < BWS_CUDA_ROLES; role++)
            if (job->buffers[role])
                put_word(job, role, word, filled_word(job, role, word));
    }
}

/* In the cycle's order, so that what this leaves in L2 is what the chase comes to last. */
DEVICE void link_cycle(const bws_cuda_job *job)
{
    EACH_INDEX (place, job)
        put_word(job, BWS_CUDA_FROM, bws_cuda_cycle_word(job, place),
                 bws_cuda_cycle_word(job, place + 1));
}

/* Checks the words that a pattern changed, and puts back what they were filled with. */
DEVICE void check_and_undo_pattern(const bws_cuda_job *job)
{
    uint64_t sum = 0;
    EACH_INDEX (step, job) {
        if (job->pattern == BWS_PATTERN_CHASE) {
            uint64_t word = bws_cuda_cycle_word(job, step);
            expect_word(job, BWS_CUDA_FROM, word, bws_cuda_cycle_word(job, step + 1));
            put_word(job, BWS_CUDA_FROM, word, filled_word(job, BWS_CUDA_FROM, word));
            continue;
        }
        uint64_t word = byte_of(job, step, BWS_WORD_BYTES) / BWS_WORD_BYTES;
        sum += filled_word(job, BWS_CUDA_FROM, word);
        if (job->buffers[BWS_CUDA_TO]) {
            expect_word(job, BWS_CUDA_TO, word, stored_word(job, word));
            put_word(job, BWS_CUDA_TO, word, filled_word(job, BWS_CUDA_TO, word));
        }
    }
    add_from_warp(&job->report->pass_sum, sum);
}

DEVICE void check_words(const bws_cuda_job *job)
{
    bool sequential = job->pattern == BWS_PATTERN_SEQUENTIAL;
    uint64_t sum = 0, checked = 0;
    EACH_INDEX (word, job) {
        checked++;
        sum += filled_word(job, BWS_CUDA_FROM, word);
        UNROLLED
        for (int role = BWS_CUDA_ROLES - 1; role >= 0; role--) /* a bad source spoils the result */
            if (job->buffers[role])
                expect_word(job, role, word,
                            role == BWS_CUDA_TO && sequential ? stored_word(job, word)
                                                              : filled_word(job, role, word));
    }
    add_from_warp(&job->report->checked_words, checked);
    if (sequential && job->kind == BWS_READ)
        add_from_warp(&job->report->pass_sum, sum);
}

#endif
