"""Machines in the XML of `lstopo`. A machine is a list of sockets, each with one NUMA node and a list of cores."""
from clikit.objects import GI

# The siblings of CPU n are n+4, and n+6 with even CPUs on the first socket.
ONE_SOCKET = [[(n, n + 4) for n in range(4)]]
TWO_SOCKETS = [[(n, n + 6) for n in range(socket, 6, 2)] for socket in (0, 1)]


def machine(sockets=1, cores=4, threads=2):
    """With siblings numbered side by side."""
    return [[tuple(range(core * threads, (core + 1) * threads)) for core in range(s * cores, (s + 1) * cores)]
            for s in range(sockets)]


def mask(ids):
    bits = sum(1 << each for each in ids)
    return ",".join(f"0x{bits >> shift & 0xffffffff:08x}" for shift in range(max(ids) // 32 * 32, -1, -32))


def element(kind, index, cpus, nodes, inner="", extra=""):
    sets = "".join(f' {prefix}cpuset="{mask(cpus)}" {prefix}nodeset="{mask(nodes)}"' for prefix in ("", "complete_"))
    return f'<object type="{kind}" os_index="{index}"{sets}{extra}>\n{inner}</object>\n'


def topology_xml(sockets, memory=64 * GI, hugepages=0):
    packages = ""
    for socket, cores in enumerate(sockets):
        cpus = [cpu for core in cores for cpu in core]
        pages = (f'<page_type size="4096" count="{(memory - hugepages) // len(sockets) // 4096}"/>\n'
                 f'<page_type size="{GI}" count="{hugepages // len(sockets) // GI}"/>\n')
        inner = element("NUMANode", socket, cpus, [socket], pages, f' local_memory="{memory // len(sockets)}"')
        for index, core in enumerate(cores):
            inner += element("Core", index, core, [socket], "".join(element("PU", n, [n], [socket]) for n in core))
        packages += element("Package", socket, cpus, [socket], inner)
    cpus, nodes = [cpu for cores in sockets for core in cores for cpu in core], range(len(sockets))
    allowed = f' allowed_cpuset="{mask(cpus)}" allowed_nodeset="{mask(nodes)}"'
    return ('<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">\n'
            f'{element("Machine", 0, cpus, nodes, packages, allowed)}</topology>\n')
