"""Four hosts of four RDMA ports in the guest, on shaped links: see roce.sh."""

from confined_slurm import ENVIRONMENT
from guest import BOOT_FILES, HERE

HOSTS = ["n1", "n2", "n3", "n4"]
RAILS = range(4)
# The guest's one CPU must move the packets of eight links at once.
MEGABITS = 16
BYTES_PER_S = MEGABITS * 1e6 / 8
# In the order of loading.
MODULES = """crc32_generic ib_core ib_uverbs udp_tunnel ip6_udp_tunnel rdma_rxe
    llc stp bridge veth sch_tbf sch_ingress cls_matchall act_gact""".split()  # noqa: SIM905
OVER_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
    "UCX_TLS": "rc_v,ud_v,self",
    "UCX_IB_GID_INDEX": "1",
    "UCX_UD_VERBS_ETH_DGID_CHECK": "n",
}
SCRIPT = HERE / "roce.sh"


class SoftRoce:
    def __init__(self, guest):
        self.guest = guest
        guest.environment |= ENVIRONMENT
        known = {file.name.split(".")[0]: file for file in BOOT_FILES.glob("**/*.ko*")}
        files = [next(BOOT_FILES.glob("**/bin/busybox")), *(known[name] for name in MODULES)]
        for file in files:
            (guest.home / file.name).write_bytes(file.read_bytes())
        (guest.home / "busybox").chmod(0o755)
        guest.call(SCRIPT, "up", *(guest.home / file.name for file in files))

    def mend(self):
        self.guest.call(SCRIPT, "mend", f"{MEGABITS}mbit")

    def shape(self, device, share):
        self.guest.call(SCRIPT, "shape", device, f"{share * MEGABITS}mbit")

    def lose(self, device, one_in):
        self.guest.call(SCRIPT, "lose", device, one_in)

    def take_down(self, device):
        self.guest.call("ip", "link", "set", device, "down")

    def launch(self, *command, **options):
        """One rank on each host."""
        words = ["mpirun", "--oversubscribe", "--bind-to", "none"]
        for host in HOSTS:
            words += ["-np", "1", SCRIPT, "on", host, *command, ":"]
        return self.call(*words[:-1], **options)

    def call(self, *command, **options):
        """An idle guest follows the host's clock, and so its delays. This one is kept busy."""
        filler = self.guest.start("chrt", "--idle", "0", "md5sum", "/dev/zero")
        try:
            return self.guest.call(*command, **options)
        finally:
            filler.kill()
