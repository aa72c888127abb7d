"""Processes and machine-wide figures, as /proc shows them."""

from .files import write, write_all


def write_machine(root, cpus, memory_bytes):
    total = memory_bytes // 1024
    write_all(root / "proc", {
        "cpuinfo": "\n".join(f"processor\t: {cpu}\n" for cpu in range(cpus)),
        "meminfo": f"MemTotal: {total} kB\nMemFree: {total // 2} kB\nMemAvailable: {total * 3 // 4} kB\n"
                   f"Inactive(file): {total // 4} kB",
        "loadavg": "0.10 0.10 0.10 1/500 9000",
        "sys/kernel/pid_max": 4194304,
        "sys/kernel/threads-max": 1000000,
        "sys/kernel/hostname": "generated",
        "sys/kernel/random/boot_id": "00000000-0000-4000-8000-000000000001",
    })


def write_process(root, pid, command, cpus, environment=()):
    directory = root / "proc" / str(pid)
    name = command[0].rpartition("/")[2][:15]
    status = f"Name:\t{name}\nPid:\t{pid}\nPPid:\t1\nRssAnon:\t1024 kB\nThreads:\t1\nCpus_allowed_list:\t{cpus}"
    write(directory / "cmdline", "".join(word + "\0" for word in command))
    write(directory / "environ", "".join(entry + "\0" for entry in environment))
    write_all(directory, {
        "comm": name,
        "stat": f"{pid} ({name}) S 1" + " 0" * 48,
        "status": status,
        f"task/{pid}/status": status,
    })
    if not (directory / "fd").exists():
        (directory / "fd").mkdir()
        for descriptor, target in enumerate(["/dev/null", "pipe:[1]", "pipe:[2]", "socket:[3]"]):
            (directory / "fd" / str(descriptor)).symlink_to(target)
