"""The libraries and settings that the driver can measure."""
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Contender:
    name: str
    library: str
    options: str = ""
    mpi: str = "ompio"  # the system's Open MPI with "ompio" or "romio", or that of "adios2"
    words: tuple[str, ...] = ()  # further settings of the driver
    peer: bool = False  # may be cut off when it is far behind the other peers
    restores: bool = True
    language: str = "C"

    def called_from(self, language: str) -> "Contender":
        return replace(self, name=f"{self.name}-{language.lower()}", language=language)


LANGUAGES = ["C", "Fortran", "Python"]

KILN = Contender("kiln", "kiln")
SHARDED = Contender("kiln-sharded", "kiln", "layout=sharded")
BACKGROUND = Contender("kiln-async", "kiln-async")
MEMCPY = Contender("memcpy", "memcpy", restores=False)

DEVICE = [
    Contender(f"device-{depth}x{mib}M", "device", words=(f"depth={depth}", f"request={mib << 20}"))
    for depth, mib in [(8, 1), (2, 4), (4, 4), (4, 16)]
]

# No target rests on these. They show how much of the device's rate one copy of the data costs.
DEVICE_AND_COPY = [
    Contender(f"device+copy-{depth}x{mib}M", "device", "copy",
              words=(f"depth={depth}", f"request={mib << 20}"))
    for depth, mib in [(3, 2), (2, 4)]
]


def stepping(options: str, steps: int) -> Contender:
    return Contender("kiln-step", "kiln-step", options, words=(f"steps={steps}",), restores=False)


PLAIN_MPIIO = Contender("mpiio-ompio", "mpiio", "per-field", peer=True)

# The likely winners come first, so that the time limit for the rest is known early.
PEERS = [
    Contender("adios2", "adios2", mpi="adios2", peer=True),
    Contender("adios2-direct", "adios2", "DirectIO=true,DirectIOAlignOffset=4096", "adios2",
              peer=True),
    Contender("mpiio-romio", "mpiio", mpi="romio", peer=True),
    Contender("hdf5-chunked", "hdf5", "chunked", "romio", peer=True),
    Contender("hdf5-romio", "hdf5", mpi="romio", peer=True),
    Contender("pnetcdf-romio", "pnetcdf", mpi="romio", peer=True),
    PLAIN_MPIIO,
    Contender("hdf5-ompio", "hdf5", peer=True),
    Contender("pnetcdf-ompio", "pnetcdf", peer=True),
]
