"""The CPU and NUMA topology, as sysfs shows it. Sibling threads have adjacent ids."""

from .files import cpu_list, cpu_mask, write_all


def write_topology(root, cpus, threads, sockets, memory_bytes):
    system = root / "sys/devices/system"
    per_socket = cpus // sockets
    everything = cpu_list(range(cpus))
    write_all(system / "cpu", {"online": everything, "possible": everything, "present": everything, "isolated": ""})
    for cpu in range(cpus):
        socket, first = cpu // per_socket, cpu - cpu % threads
        core, package = range(first, first + threads), range(socket * per_socket, (socket + 1) * per_socket)
        files = {"online": 1, "topology/core_id": cpu % per_socket // threads, "topology/physical_package_id": socket}
        for name, members in (("core_cpus", core), ("thread_siblings", core),
                              ("package_cpus", package), ("core_siblings", package)):
            files[f"topology/{name}"] = cpu_mask(members, cpus)
            files[f"topology/{name}_list"] = cpu_list(members)
        caches = [(1, "Data", core), (1, "Instruction", core), (2, "Unified", core), (3, "Unified", package)]
        for index, (level, kind, members) in enumerate(caches):
            files.update({f"cache/index{index}/{name}": value for name, value in {
                "level": level, "type": kind, "size": f"{32 ** level // 8 * 8}K", "id": members[0],
                "shared_cpu_map": cpu_mask(members, cpus), "shared_cpu_list": cpu_list(members)}.items()})
        write_all(system / f"cpu/cpu{cpu}", files)

    write_all(system / "node", {"online": cpu_list(range(sockets)), "possible": cpu_list(range(sockets))})
    for node in range(sockets):
        members = range(node * per_socket, (node + 1) * per_socket)
        write_all(system / f"node/node{node}", {
            "cpumap": cpu_mask(members, cpus),
            "cpulist": cpu_list(members),
            "distance": " ".join("10" if other == node else "21" for other in range(sockets)),
            "meminfo": f"Node {node} MemTotal: {memory_bytes // sockets // 1024} kB",
        })
