"""Writing the kernel's and the kubelet's file formats."""


def write(path, content):
    """Replaces the file in one step, since the agent may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name("." + path.name + ".new")
    temporary.write_bytes(content if isinstance(content, bytes) else str(content).encode())
    temporary.rename(path)


def write_all(directory, files):
    for name, content in files.items():
        write(directory / name, f"{content}\n")


def cpu_list(cpus):
    runs = []
    for cpu in sorted(cpus):
        if runs and runs[-1][1] == cpu - 1:
            runs[-1][1] = cpu
        else:
            runs.append([cpu, cpu])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def cpu_mask(cpus, total):
    bits = sum(1 << cpu for cpu in cpus)
    return ",".join(f"{bits >> shift & 0xffffffff:08x}" for shift in reversed(range(0, total, 32)))
