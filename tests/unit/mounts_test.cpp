// The mount table, and the output of df.
#include "base/mountinfo.h"
#include "base/text.h"
#include "storage/df.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

TEST_CASE("a path lies on the deepest and latest mount above it") {
  const std::vector<Mount> mounts = parse_mountinfo(R"(22 1 8:1 / / rw shared:1 master:2 - ext4 /dev/sda1 rw
30 22 8:17 / /var/lib rw - xfs /dev/sdb1 rw
31 30 8:33 / /var/lib rw - xfs /dev/sdc1 rw
cut short
32 22 0:45 / /my\040root rw - overlay overlay rw,lowerdir=/l,upperdir=/a\054b/fs,workdir=/w
)");
  REQUIRE(mounts.size() == 4);
  CHECK(mount_holding(mounts, "/var/lib/kubelet")->device == "8:33");
  CHECK(mount_holding(mounts, "/var/library")->source == "/dev/sda1");
  CHECK(mount_holding(mounts, "/my root")->upper_directory == "/a,b/fs");
}

TEST_CASE("df is read in its usual shapes") {
  for (const char* text : {
           "Filesystem 1K-blocks Used Available Use% Mounted on\n/dev/sda 100 30 65 32% /my disk\n",
           "$ df -B1\nFilesystem 1B-blocks Used Available Use% Mounted on\n/dev/sda 102400 30720 66560 32% /my disk",
           "Filesystem Type 1024-blocks Used Available Capacity Mounted on\n/dev/sda ext4 100 30 65 32% /my disk\n",
           "Filesystem 1K-blocks Used Available Use% Mounted on\ndf: /x: Permission denied\n/dev/sda\n 100 30 65 32% "
           "/my disk",
           "Filesystem 1K-blocks Avail Used Mounted on\n/dev/sda 100 65 30 /my disk\ntotal 100 65 30 -\n[root@w0 ~]# "
           "exit",
           "Filesystem 1K-blocks Used Available Use% Mounted on\noverlay 9 1 8 1% /\n/dev/sda 100 30 65 32% /host/my "
           "disk\ncomposefs 5 5 0 100% /host",
           "Filesystem Size Used Avail Use% Mounted on\n/dev/sda 100K 30K 65K 32% /my disk",
       }) {
    INFO(text);
    const auto rows = must(parse_df(text));
    REQUIRE(rows.size() == 1);
    CHECK(mismatch(rows[0].filesystem,
                   "{device: /dev/sda, path: /my disk, capacityBytes: 100Ki, availableBytes: 65Ki}") == "");
  }
}

TEST_CASE("df is read between a debug tool's own lines") {
  const auto rows = parse_df(
      "Starting pod/w0-debug-x7k2p ...\nTo use host binaries, run `chroot /host`\nPod IP: 10.0.0.7\n"
      "Filesystem 1K-blocks Used Available Use% Mounted on\n/dev/sda 9 1 8 1% /\nexit\n\nRemoving debug pod ...\n"
      "command terminated with exit code 1\npod \"node-debugger-w0\" deleted\n");
  CHECK(must(rows).size() == 1);
}

TEST_CASE("df's damaged output is refused") {
  const std::string heading = "Filesystem 1K-blocks Used Available Use% Mounted on\n";
  CHECK(contains(error_of(parse_df(heading + "/dev/sda 9 1 8 1% /var/lib/kub\nelet\ntmpfs 9 1 8 1% /run")), "wrapped"));
  CHECK(contains(error_of(parse_df(heading)), "no filesystem"));
  CHECK(contains(error_of(parse_df(heading + "/dev/sda 100 30")), "line 2"));
  CHECK(contains(error_of(parse_df(heading + "/dev/sda 9000000000000000000 1 1 1% /")), "counts of blocks"));
}

TEST_CASE("two tmpfs are two devices, and a bind mount is one") {
  const auto rows = must(parse_df(R"(Filesystem 1K-blocks Used Available Use% Mounted on
/dev/sda 9 1 8 1% /
/dev/sda 9 1 8 1% /bind
tmpfs 9 1 8 1% /a
tmpfs 9 1 8 1% /b)"));
  CHECK(df_row_of(rows, "/var")->filesystem.device() == df_row_of(rows, "/bind/x")->filesystem.device());
  CHECK(df_row_of(rows, "/a")->filesystem.device() != df_row_of(rows, "/b")->filesystem.device());
}

}  // namespace
}  // namespace headroom
