/* A host's switches, from Slurm's variables. */
#include "site/job.h"
#include "testing.h"

TEST(only_the_switches_above_this_node_make_its_path)
{
    static const struct {
        const char *node, *address, *pattern, *path;
    } rows[] = {{"cn1", "core.leaf3.cn1", "switch.switch.node", "core.leaf3"},
                {"cn1.site.org", "core.leaf3.cn1.site.org", "switch.switch.node", "core.leaf3"},
                {"cn1.site.org", "cn1.site.org", "node", ""},
                {"cn1", "b7.cn1", "block.node", ""},
                {"cn1", "core.leaf3.cn2", "switch.switch.node", ""},
                {"n1", "leaf3.cn1", "switch.node", ""}};
    EACH_ROW (row, rows) {
        setenv("SLURMD_NODENAME", row->node, 1);
        setenv("SLURM_TOPOLOGY_ADDR", row->address, 1);
        setenv("SLURM_TOPOLOGY_ADDR_PATTERN", row->pattern, 1);
        bws_phrase path = bws_switch_path();
        assert_string_equal(path.text, row->path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_switches_above_this_node_make_its_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
