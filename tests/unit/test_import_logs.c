/* The layouts are those of the real programs and launchers. The figures are made up. */
#include "unit/testing.h"

#include "import/import.h"
#include "util/hostlist.h"

/* `L` is a label for each line. */
#define START(L)                                                                                   \
    L "----------------------------------------------\n" L "STREAM version $Revision: 5.10 $\n"
#define SIZE(L, n) L "This system uses 8 bytes per array element.\n" L "Array size = " #n "\n"
#define HEADING "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
#define TRIAD(rate) "Triad:   " #rate "   0.2   0.1   0.3\n"
#define STREAM(L, rate) START(L) SIZE(L, 100) L HEADING L TRIAD(rate)

#define BABEL_START(L, model)                                                                      \
    L "BabelStream\n" L "Version: 5.0\n" L "Implementation: " model "\n" L "Array size: 1.0 MB\n"
#define BABEL_HEADING "Function    MBytes/sec  Min (sec)   Max         Average\n"
#define BABEL_TABLE(L, rate) L BABEL_HEADING L "Triad       " #rate "  0.1  0.3  0.2\n"
#define BABEL(L, model, rate) BABEL_START(L, model) BABEL_TABLE(L, rate)
#define BABEL_CSV(rate)                                                                            \
    "function,num_times,n_elements,sizeof,max_MB_per_sec,min_runtime,max_runtime,avg_runtime\n"    \
    "Triad,5,100,8," #rate ",0.1,0.3,0.2\n"

#define FORTRAN(L)                                                                                 \
    L " Double precision appears to have 16 digits of accuracy\n" L                                \
      " Assuming 8 bytes per DOUBLE PRECISION word\n"
#define MPI(L)                                                                                     \
    START(L)                                                                                       \
    L "This system uses 8 bytes per array element.\n" L                                            \
      "Total Aggregate Array size = 400 (elements)\n" L                                            \
      "Data is distributed across 4 MPI ranks\n" L                                                 \
      "   Array size per MPI rank = 100 (elements)\n" L HEADING L TRIAD(40.5)
#define HPCC_TABLE                                                                                 \
    SIZE("", 100) "Function      Rate (GB/s)   Avg time     Min time     Max time\n" TRIAD(0.009)
#define HPCC_SUMMARY                                                                               \
    "CommWorldProcs=4\nSTREAM_VectorSize=100\nStarSTREAM_Triad=0.005\nSingleSTREAM_Triad=0.009\n"

#define CLUSH(hosts) "---------------\n" hosts "\n---------------\n"
#define DSHBAK(hosts) "----------------\n" hosts "\n----------------\n"

typedef struct {
    const char *text;
    const char *want; /* "HOST DEVICE#ATTEMPT BYTES MB/S;" for each row; or part of a refusal */
    const char *note, *hosts, *devices;
} example;

static void describe(const bws_survey *survey, bws_buffer *found)
{
    BWS_EACH (row, survey->measurements) {
        bws_buffer_printf(found, "%s %s#%d ", row->host, row->device, row->attempt);
        if (row->status == BWS_OK)
            bws_buffer_printf(found, "%lld %.12g;", (long long)row->working_set_bytes,
                              row->bandwidth_bytes_per_s / 1e6);
        else
            bws_buffer_printf(found, "%s%s;", bws_status_names[row->status],
                              row->blameless > 0 ? " blameless" : "");
    }
    BWS_EACH (host, survey->hosts)
        if (host->status == BWS_HOST_MISSING && host->absent > 0)
            bws_buffer_printf(found, "%s missing;", host->name);
}

static void check(const example *given)
{
    bws_import import = {.survey = bws_survey_create()};
    bws_buffer bytes = {0}, found = {0}, notes = {0};
    bws_error err;
    bws_buffer_printf(&bytes, "%s", given->text);
    assert_false(given->hosts && bws_hostlist_expand(given->hosts, &import.task_hosts, NULL));
    assert_false(given->devices && bws_hostlist_expand(given->devices, &import.devices, NULL));
    if (bws_import_add(&import, "logs/n.out", &bytes, &err) ||
        bws_import_finish(&import, "", &err)) {
        assert_contains(err.text, given->want);
    } else {
        describe(import.survey, &found);
        assert_string_equal(found.at, given->want);
        bws_buffer_add(&notes, "", 0);
        BWS_EACH (note, import.notes)
            bws_buffer_printf(&notes, "%s\n", *note);
        if (given->note)
            assert_contains(notes.at, given->note);
        else
            assert_string_equal(notes.at, "");
    }
    free(bytes.at);
    free(found.at);
    free(notes.at);
    bws_import_free(&import);
    bws_survey_destroy(import.survey);
}

#define THREADS(n, rate)                                                                           \
    START("") SIZE("", 100) "Number of Threads counted = " #n "\n" HEADING TRIAD(rate)
#define BIG_FORTRAN(rate)                                                                          \
    FORTRAN("") " Array size = 400000000\n" HEADING "Triad: " #rate " 0.0482 0.0480 0.0484\n"
#define OPENCL(name) BABEL_START("", "OpenCL") "Using OpenCL device " name "\n" BABEL_TABLE("", 5)

TEST(no_figure_passes_for_another)
{
    static const example examples[] = {
        {"a | CHANGED | rc=0 >>\n" STREAM("", 3) "b | UNREACHABLE! => {\n  \"changed\": false\n}\n"
                                                 "c.x | FAILED | rc=1 >>\n" STREAM("", 4),
         "a numa0#1 2400 3;c.x numa0#1 2400 4;b missing;", "b gave no result"},
        {"[1] 10:00:01 [SUCCESS] me@a:22\n" STREAM(
             "", 3) "[2] 10:00:02 [FAILURE] b Timed out\n"
                    "[3] 10:00:02 [SUCCESS] c\n" STREAM(
                        "", 4) "Stderr: Failed Validation on array a[]\n",
         "a numa0#1 2400 3;c numa0#1 corrupt;b missing;", "b gave no result"},
        {"== a ==\n" STREAM("", 3) "== b ==\n" STREAM("", 4), "which of --hosts each is from", NULL,
         "a,b"},
        {STREAM("", 3) STREAM("", 4), "n numa0#1 2400 3;n numa0#2 2400 4;b missing;", "attempts",
         "n,b"},
        {THREADS(1, 3) THREADS(8, 9) THREADS(2, 5) THREADS(8, 8),
         "n numa0#1 2400 9;n numa0#2 2400 8;n numa0#1 2400 3;n numa0#1 2400 5;",
         "the highest decides"},
        {BIG_FORTRAN(21043.0293), "line 5: the rate is far below"},
        {BIG_FORTRAN(-21043.0293), "counts bytes in 32 bits"},
        {BIG_FORTRAN(200000.0), "n numa0#1 9600000000 200000;"},
        {OPENCL("12th Gen Intel(R) Core(TM) i7-12700"), "n numa0#1 3000000 5;"},
        {OPENCL("AMD Ryzen 7 5700G with Radeon Graphics"), "n numa0#1 3000000 5;"},
        {OPENCL("gfx906"), "n gpu0#1 3000000 5;"},
        {OPENCL("Hawaii"), "n gpu0#1 3000000 5;", "'Hawaii' is taken for a GPU"},
    };
    EACH_ROW (each, examples)
        check(each);
}

TEST(every_stream)
{
    static const example examples[] = {
        {FORTRAN("") " STREAM Version $Revision: 5.6 $\n Array size =   200\n"
                     "Function     Rate (MB/s)  Avg time   Min time  Max time\n" TRIAD(5.5),
         "n numa0#1 4800 5.5;"},
        {FORTRAN("") " Number of processors =     4\n Array size =   200\n" HEADING TRIAD(7),
         "n numa0#1 19200 7;", "sum over 4 ranks"},
        {MPI("") STREAM("", 3), "n numa0#1 2400 3;n numa0#1 9600 40.5;", "sum over 4 ranks"},
        {SIZE("", 100) "Function      Rate (MB/s)   RMS time     Min time     Max time\n"
                       "SAXPYing  :   6.5   0.2   0.1   0.3\n",
         "n numa0#1 2400 6.5;"},
        {STREAM("", 3) "Triad results go to out.txt\n", "n numa0#1 2400 3;"},
        {START("") SIZE("", 100) HEADING "Copy: 2 1 1 1\n", "n numa0#1 1600 2;", "no Triad"},
        {SIZE("", 100) HEADING "Triad:     **********  0.2  0.1  0.3\n", "line 4: Fortran printed"},
        {"Function   Rate (GB/s)  Min time\n" TRIAD(3), "size of the arrays as STREAM"},
        {"cn1: " TRIAD(3), "no line above gives its unit"},
    };
    EACH_ROW (each, examples)
        check(each);
}

TEST(no_ranks_figure_passes_for_a_hosts)
{
    static const example examples[] = {
        {"Begin of StarSTREAM section.\n" HPCC_TABLE
         "Begin of SingleSTREAM section.\n" HPCC_TABLE HPCC_SUMMARY,
         "n numa0#1 9600 20;", "sum over 4 ranks"},
        {HPCC_SUMMARY, "n numa0#1 9600 20;", "sum over 4 ranks"},
        {HPCC_TABLE "Failed Validation on array a[]\n" HPCC_SUMMARY, "n numa0#1 corrupt;", "sum"},
        {HPCC_TABLE, "line 1: HPCC's table gives the rate of one rank"},
        {"StarSTREAM_Triad=5\n", "keep CommWorldProcs"},
        {"CommWorldProcs=4\nStarSTREAM_Triad=-1\n", "did not run StarSTREAM"},
        {HPCC_SUMMARY STREAM("", 3), "mixed with HPCC's"},
        {MPI("0: "), "a numa0#1 9600 40.5;", "sum over 4 ranks", "a,a,a,a"},
        {MPI("0: "), "4 ranks on several hosts, such as a and b", NULL, "a,a,b,b"},
        {"0: a\n1: a\n2: b\n" MPI("0: "), "4 ranks on several hosts"},
        {MPI("0: ") MPI("1: "), "a numa0#1 9600 40.5;b numa0#1 9600 40.5;", "sum", "a,b"},
        {STREAM("0: ", 3) STREAM("1: ", 4), "a numa0#1 2400 3;a numa1#1 2400 4;",
         "none of their figures is the whole host's", "a,a"},
    };
    EACH_ROW (each, examples)
        check(each);
}

TEST(every_babelstream)
{
    static const example examples[] = {
        {"GPU-STREAM\nVersion: 1.0\nImplementation: CUDA\nArray size: 1.0 MB\n" BABEL_TABLE("", 9),
         "n gpu0#1 3145728 9;"},
        {"BabelStream Fortran\nVersion:  5.0\nImplementation: CUDAKernel\nPrecision: REAL64\n"
         "Array size:       2.0MB\nValidation failed on Sum. Error 1E-7\n" BABEL_TABLE("", 9),
         "n gpu0#1 6000000 9;"},
        {BABEL_START("", "CUDA") BABEL_HEADING "Triad       12345678.1250.00012  0.3  0.2\n",
         "n gpu0#1 3000000 12345678.125;"},
        {BABEL_START("", "SYCL") "Using SYCL device AMD EPYC 7763\n" BABEL_TABLE("", 9),
         "n numa0#1 3000000 9;"},
        {BABEL("", "Kokkos", 9), "n numa0#1 3000000 9;", "give --device gpu"},
        {BABEL("", "Kokkos", 9), "n gpu1#1 3000000 9;", .devices = "gpu1"},
        {BABEL_START("", "HIP") BABEL_HEADING "Nstream 1 1 1 1\n",
         "line 6: the table has no kernel"},
        {BABEL_START("", "HIP") BABEL_HEADING "Dot 1 1 1 1\n" BABEL("", "HIP", 9),
         "n gpu0#1 3000000 9;", "only Dot or Nstream"},
        {BABEL_START("", "HIP") "FAILED validation of a[3]: 1 (is) != 2\n", "n gpu0#1 corrupt;"},
        {BABEL_START("", "HIP") "  what():  Invalid device index\n", "n gpu0#1 failed blameless;",
         "recorded as failed"},
        {"function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg\n"
         "Triad,3,1000000,8,6,0.004,0.006,0.005\n",
         "line 2: the rate is a thousandth"},
        {BABEL_CSV(1) "Validation failed on a[]. Average error 1\n" BABEL_CSV(2) BABEL_CSV(3),
         "n gpu0#1 2400 1;n gpu1#1 corrupt;n gpu2#1 2400 3;", .devices = "gpu[0-2]"},
    };
    EACH_ROW (each, examples)
        check(each);
}

#define ON(number, rate) "Using device: " #number "\n" BABEL("", "HIP", rate)
#define CUDA_ON(L, number, rate)                                                                   \
    BABEL_START(L, "CUDA") L "CUDA Device " #number ": \"G\" 8 SMs\n" BABEL_TABLE(L, rate)

TEST(runs_go_to_their_own_devices)
{
    static const example examples[] = {
        {ON(0, 8) ON(2, 4), "n gpu0#1 3000000 8;n gpu2#1 3000000 4;"},
        {ON(0, 8) ON(2, 4), "n gpu0#1 3000000 8;n gpu2#1 3000000 4;", .devices = "gpu"},
        {CUDA_ON("", 1, 8), "n gpu1#1 3000000 8;", .devices = "gpu1"},
        {"Using device: 3\n" CUDA_ON("", 0, 8), "n gpu3#1 3000000 8;"},
        {CUDA_ON("0: ", 0, 8) CUDA_ON("1: ", 0, 4), "a gpu0#1 3000000 8;a gpu1#1 3000000 4;",
         "in task order", "a,a"},
        {BABEL("0: ", "HIP", 8) BABEL("2: ", "HIP", 4), "a gpu0#1 3000000 8;a gpu2#1 3000000 4;",
         "task 1 did not start", "a,a,a"},
        {"Using device: 0\n" BABEL_START("", "HIP") ON(1, 4), "n gpu0#1 failed;n gpu1#1 3000000 4;",
         "recorded as failed"},
        {"Using device: 0\n" ON(1, 4), "the one on line 1 has no run"},
        {"Using device: 0\n" BABEL_START("", "HIP") ON(1, 4) BABEL_TABLE("", 8),
         "may belong to the run that starts on line 2"},
        {BABEL("", "HIP", 8) BABEL("", "HIP", 4), "n gpu0#1 3000000 8;n gpu0#2 3000000 4;",
         "taken for attempts"},
        {BABEL_CSV(1) BABEL_CSV(2) BABEL_CSV(3), "more runs than the 2", .devices = "gpu[0-1]"},
    };
    EACH_ROW (each, examples)
        check(each);
}

#define TWO "cn1 numa0#1 2400 3;cn2 numa0#1 2400 4;"
#define STAMP "Sat Mar  1 09:30:00 2025"

TEST(every_launchers_labels)
{
    static const example examples[] = {
        {"clush: 1/2\r   \r" CLUSH("cn1") STREAM("", 3) CLUSH("cn2") STREAM("", 4), TWO},
        {DSHBAK("cn[1-2]") STREAM("", 3), "cn1 numa0#1 2400 3;cn2 numa0#1 2400 3;"},
        {DSHBAK("0") STREAM("", 3) DSHBAK("1") STREAM("", 4), TWO, .hosts = "cn[1-2]"},
        {START("cn[1-2]: ") SIZE("cn[1-2]: ", 100) "cn[1-2]: " HEADING
                                                   "cn2: " TRIAD(4) "cn1: " TRIAD(3),
         TWO},
        {"cn2: Validation failed on a[]\n" CLUSH("cn[1-2] (2)") BABEL("", "HIP", 3),
         "cn1 gpu0#1 3000000 3;cn2 gpu0#1 corrupt;"},
        {STREAM("[1,1]<stdout>:", 4) STREAM("[1,0]<stdout>:", 3), TWO, .hosts = "cn[1-2]"},
        {STREAM(STAMP "[1,0]<stdout>:", 3) STREAM("[" STAMP "][1,1]<stdout>: ", 4), TWO,
         .hosts = "cn[1-2]"},
        {STREAM("[1,0][cn1:77]<stdout>: ", 3) STREAM("[1,1][cn2:78]<stdout>: ", 4), TWO},
        {STREAM(STAMP "<stdout>:", 3), "n numa0#1 2400 3;"},
        {STREAM("[0] ", 3) STREAM("[1] ", 4), TWO, .hosts = "cn[1-2]"},
        {SIZE("[1,0]<stdout>:", 100) "[1,0]<stdout>:" HEADING "[1,0]<stdout>:Triad: 3" STREAM(
             "[1,1]<stdout>:", 4) "[1,0]<stdout>:.0 1 1 1\n",
         TWO, .hosts = "cn[1-2]"},
        {"0: cn1\n" FORTRAN("0: ") "0: Array size = 100\n0: " HEADING "0: " TRIAD(3),
         "cn1 numa0#1 2400 3;"},
        {STREAM("cn1: ", 3) STREAM("cn2: 0: ", 4), "line 11 has '0: ' before a table's heading"},
        {STREAM("cn1: ", 3) CLUSH("cn1") STREAM("", 3) CLUSH("cn2") STREAM("", 4), TWO},
        {STREAM("cn1: ", 3) CLUSH("cn1") STREAM("", 4), "cn1 numa0#1 2400 3;cn1 numa0#2 2400 4;",
         "taken for attempts"},
        {"--- cn1\n+++ cn2\n" STREAM(" ", 3) "+" TRIAD(4), "line 9 is from a diff"},
        {STREAM("> ", 3), "line 5 has '> ' before"},
        {STREAM("cn1: ", 3) STREAM("cn1: b'", 3), "cn1 numa0#1 2400 3;", "table at line 11"},
        {STREAM("cn1: ", 3) "> " HEADING, "cn1 numa0#1 2400 3;", "table at line 7"},
        {SIZE("[0] ", 100) "[0] " HEADING "[0] Triad: [0] 3" STREAM("[1] ", 4) "[0] .0 1 1 1[0]\n",
         TWO, .hosts = "cn[1-2]"},
    };
    EACH_ROW (each, examples)
        check(each);
}

#define ONE "cn1 numa0#1 2400 3;"

TEST(a_host_with_no_result_is_missing)
{
    static const example examples[] = {
        {STREAM("cn1: ", 3) "cn3: sh: ./stream: not found\n", ONE "cn3 missing;", "cn3 gave no"},
        {STREAM("cn1: ", 3) "big: ssh: no route\n", ONE "big missing;", "big gave no"},
        {STREAM("cn1: ", 3) "pdsh@login: big: ssh exited with exit code 255\n", ONE "big missing;",
         "big"},
        {CLUSH("cn1") STREAM("", 3) "clush: gn[1-2] (2): command timeout\n",
         ONE "gn1 missing;gn2 missing;", "gn[1-2]"},
        {DSHBAK("pdsh@login") "big: ssh exited with exit code 1\n" DSHBAK("cn1") STREAM("", 3)
             DSHBAK("fat") "Killed\n",
         ONE "big missing;fat missing;", "big,fat"},
        {STREAM("cn1: ", 3), ONE "cn2.lab missing;", "cn2.lab", "cn[1-2].lab"},
        {STREAM("0: ", 3), ONE "cn2 missing;", "task 1 did not start", "cn[1-2]"},
        {"0: cn1\n1: cn2\n" STREAM("0: ", 3), ONE "cn2 missing;", "cn2 gave no"},
        {"0: cn1\n" STREAM("0: ", 3) "srun: error: cn2: tasks 1-2: Killed\n", ONE "cn2 missing;",
         "cn2 gave no"},
        {STREAM("cn1: ", 3) "clush: cn1: exited with exit code 1\n", ONE},
        {"12:30:01 start\nsrun: job 7 queued\n" STREAM("0: ", 3), ONE, .hosts = "cn1"},
        {"Warning: old module\n1: lo\n" STREAM("cn1: ", 3), ONE, "1,Warning hold no result"},
        {START("0: ") "srun: error: cn2: task 1: Killed\nsrun: Force Terminated StepId=3.0\n",
         "cn1 numa0#1 failed blameless;cn2 missing;", "recorded as failed", "cn[1-2]"},
        {START("[1,0]<stdout>:") "mpirun noticed that process rank 1 on node cn2 exited\n",
         "cn1 numa0#1 failed blameless;cn2 missing;", "recorded as failed", "cn[1-2]"},
        {START("0: ") START("1: ") "srun: error: cn2: task 1: Bus error\nsrun: Terminating job\n",
         "cn1 numa0#1 failed blameless;cn2 numa0#1 failed;", "recorded as failed", "cn[1-2]"},
        {START("[1,0]<stdout>:")
             START("[1,1]<stdout>:") "mpirun noticed that process rank 1 "
                                     "exited on signal 11 (Segmentation fault).\n",
         "cn1 numa0#1 failed blameless;cn2 numa0#1 failed;", "recorded as failed", "cn[1-2]"},
        {CLUSH("cn1") START("") "mpirun noticed that process rank 0 exited (Bus error).\n",
         "cn1 numa0#1 failed;", "recorded as failed"},
        {STREAM("", 3), "n numa0#1 2400 3;", "--hosts is not used", "cn[1-2]"},
        {START("0: ") "slurmstepd: error: *** STEP 7.0 ON cn1 CANCELLED AT 2025-03-01 ***\n",
         "cn1 numa0#1 failed blameless;", "recorded as failed", "cn1"},
    };
    EACH_ROW (each, examples)
        check(each);
}

#define HEADER "host,device,access,working_set_bytes,bandwidth_bytes_per_s\n"

TEST(a_csv_row_that_is_unknown_or_commented_out)
{
    static const example examples[] = {
        {HEADER "a,gpu0,copy,8,NaN\nb,gpu0,copy,8,\nc,gpu0,copy,8,2e6\n",
         "a gpu0#1 skipped;b gpu0#1 skipped;c gpu0#1 8 2;", "line 2 and 1 more"},
        {HEADER "a,gpu0,copy,8,NaN\n", "unknown, as it is in every row"},
        {HEADER "#a,gpu0,copy,8,1e6\n # rack 2, later\n\"#b\",gpu0,copy,8,2e6\n", "#b gpu0#1 8 2;",
         "line 2 and 1 more: a row that starts with #"},
        {"ticket," HEADER "#12,a,gpu0,copy,8,1e6\n", "a gpu0#1 8 1;", "ticket"},
    };
    EACH_ROW (each, examples)
        check(each);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stream),
        cmocka_unit_test(no_figure_passes_for_another),
        cmocka_unit_test(no_ranks_figure_passes_for_a_hosts),
        cmocka_unit_test(every_babelstream),
        cmocka_unit_test(runs_go_to_their_own_devices),
        cmocka_unit_test(every_launchers_labels),
        cmocka_unit_test(a_host_with_no_result_is_missing),
        cmocka_unit_test(a_csv_row_that_is_unknown_or_commented_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
