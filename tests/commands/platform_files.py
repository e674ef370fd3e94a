"""Builders of SimGrid platform XML and hwloc XML for tests."""

HOSTS = '<host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>'
LINK = '<link id="l" bandwidth="1GBps" latency="1ms"/>'
ROUTE = '<route src="a" dst="b"><link_ctn id="l"/></route>'


def make_platform(body):
    """Returns a platform file in which `body` starts on line 4."""
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "simgrid.dtd">\n'
        f'<platform version="4.1">\n{body}\n</platform>\n'
    )


def make_element(name, body="", **attributes):
    attribute_text = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{attribute_text}>{body}</{name}>"


def make_zone(body, routing="Full", id="z"):
    return make_element("zone", body, id=id, routing=routing)


def make_prop(name, value):
    return make_element("prop", id=name, value=value)


def make_cluster(body="", **attributes):
    defaults = dict(
        id="c", prefix="n", suffix="", radical="0-3", speed="1Gf", bw="1GBps", lat="1ms"
    )
    return make_element("cluster", body, **defaults | attributes)


def make_hwloc(version="2.0", cores=(2, 2)):
    """Returns a topology of two 1 GiB packages. The second has one NIC with two OS devices."""

    def make_object(object_type, index, cpuset, nodeset, body="", **attributes):
        sets = {
            prefix + name: hex(bits)
            for prefix in ("", "complete_")
            for name, bits in (("cpuset", cpuset), ("nodeset", nodeset))
        }
        return (
            make_element("object", body, type=object_type, os_index=index, **sets, **attributes)
            + "\n"
        )

    devices = "".join(
        make_element("object", type="OSDev", osdev_type=device_type)
        for device_type in ((16, 48) if version == "3.0" else (2, 3))
    )
    nic = make_element(
        "object",
        devices,
        type="PCIDev",
        pci_busid="0000:05:00.0",
        pci_type="0207 [15b3:101b] [15b3:0006] 00",
    )
    packages = ""
    for index, core_count in enumerate(cores):
        first_core, nodeset = sum(cores[:index]), 1 << index
        cpuset = (1 << core_count) - 1 << first_core
        body = make_object("NUMANode", index, cpuset, nodeset, local_memory=1 << 30)
        for core in range(first_core, first_core + core_count):
            body += make_object(
                "Core", core, 1 << core, nodeset, make_object("PU", core, 1 << core, nodeset)
            )
        packages += make_object("Package", index, cpuset, nodeset, body + nic * index)
    machine = make_object("Machine", 0, (1 << sum(cores)) - 1, 3, packages)
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        f'<topology version="{version}">\n{machine}</topology>\n'
    )
