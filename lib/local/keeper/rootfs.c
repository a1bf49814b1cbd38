/*
 * The guest's file system.  One tmpfs of --disk bytes holds a skeleton, which becomes the read-only
 * root; its writable folders are mounted onto themselves.  Paths here are relative to that tmpfs.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "local/keeper/keeper.h"
#include "local/keeper/mounts.h"
#include "os.h"

#define STRING(x) #x
#define NUMBER(x) STRING(x)
#define IDS NUMBER(GUEST_ID) ":" NUMBER(GUEST_ID)

static const char *const folders[] = { "root", "root/dev", "root/dev/pts", "root/etc", "root/home",
	"root/opt", "root/opt/sbx", "root/opt/sbx/bin", "root/proc", "root/run", "root/var" };

static const struct {
	const char *path;
	mode_t mode;
} writable[] = { { GUEST_WORKDIR, 0755 }, { GUEST_HOME, 0755 }, { "/tmp", 01777 },
	{ "/var/tmp", 01777 }, { "/dev/shm", 01777 } };

static const struct {
	const char *path, *text;
} files[] = {
	{ "root/etc/passwd", "root:x:0:0::/root:/bin/sh\n"
	                     "user:x:" IDS "::" GUEST_HOME ":/bin/sh\n"
	                     "nobody:x:65534:65534::/nonexistent:/bin/false\n" },
	{ "root/etc/group", "root:x:0:\nuser:x:" NUMBER(GUEST_ID) ":\nnogroup:x:65534:\n" },
	{ "root/etc/hostname", "sandbox\n" },
	{ "root/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost ip6-localhost\n" },
}, links[] = {
	{ "root/dev/fd", "/proc/self/fd" },
	{ "root/dev/stdin", "/proc/self/fd/0" },
	{ "root/dev/stdout", "/proc/self/fd/1" },
	{ "root/dev/stderr", "/proc/self/fd/2" },
	{ "root/dev/ptmx", "pts/ptmx" },
	{ "root/etc/mtab", "/proc/self/mounts" },
};

static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
	"/dev/urandom", "/dev/tty" };

/* What programs need of the host.  Nothing here says who uses the machine or holds a secret. */
static const char *const host_system[] = { "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/debian_version",
	"/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/ssl/certs",
	"/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/fonts",
	"/etc/matplotlibrc", "/etc/java-*", "/etc/R" };

static int
build_skeleton(const struct buf *fields)
{
	long long size = fields_number(fields, "disk");
	/* Inodes take memory that size= does not count. */
	AUTO_FREE char *options =
	    xformat("mode=755,size=%lld,nr_inodes=%lld", size, size / 4096 + 1024);

	/* Any folder would do as a place to work in; only we see this mount. */
	if (mount("sbx", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 || chdir("/tmp") < 0)
		return -1;
	for (size_t i = 0; i < COUNT(folders); i++)
		if (mkdir(folders[i], 0755) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(writable); i++) {
		AUTO_FREE char *path = xformat("root%s", writable[i].path);

		if (mkdir(path, writable[i].mode) < 0)
			return -1;
	}
	for (size_t i = 0; i < COUNT(files); i++)
		if (write_file(AT_FDCWD, files[i].path, O_CREAT, files[i].text) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlink(links[i].text, links[i].path) < 0)
			return -1;
	return 0;
}

static int
share_system(void)
{
	for (size_t i = 0; i < COUNT(host_system); i++) {
		glob_t found = { 0 };
		int status = 0;

		glob(host_system[i], GLOB_NOSORT | GLOB_NOMAGIC, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc && status == 0; j++)
			status = mirror_host_path(found.gl_pathv[j]);
		globfree(&found);
		if (status < 0)
			return -1;
	}
	return 0;
}

static int
mount_writable(void)
{
	for (size_t i = 0; i < COUNT(writable); i++) {
		AUTO_FREE char *path = xformat("root%s", writable[i].path);

		if (mount(path, path, NULL, MS_BIND, NULL) < 0)
			return -1;
	}
	return 0;
}

static int
mount_kernel_files(void)
{
	const unsigned long plain = MS_NOSUID | MS_NOEXEC;

	for (size_t i = 0; i < COUNT(devices); i++) {
		AUTO_FREE char *path = xformat("root%s", devices[i]);

		if (make_mount_point(path, false) < 0 ||
		    mount(devices[i], path, NULL, MS_BIND, NULL) < 0)
			return -1;
	}
	/* Terminals come from a pool that the whole machine shares. */
	if (mount("devpts", "root/dev/pts", "devpts", plain, "ptmxmode=666,mode=620,max=64") < 0 ||
	    mount("proc", "root/proc", "proc", plain | MS_NODEV, NULL) < 0)
		return -1;
	/* It would list the keys of the user whose uid the guest has. */
	if (mount("/dev/null", "root/proc/keys", NULL, MS_BIND, NULL) < 0 && errno != ENOENT)
		return -1;
	return mirror_host_path("/sys/devices/system/cpu");
}

static int
pivot(void)
{
	if (chdir("root") < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0)
		return -1;
	return chdir("/");
}

/* Many programs and models say `python`, which Debian does not install. */
static int
name_python(void)
{
	bool local = access("/usr/local/bin/python3", X_OK) == 0;

	return symlink(
	    local ? "/usr/local/bin/python3" : "/usr/bin/python3", "/opt/sbx/bin/python");
}

int
rootfs_open(const struct buf *fields, struct host_files *host, struct error *err)
{
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return cannot_isolate(err, "make the mounts private");
	if ((host->init = open_read_only(fields_get(fields, "init"))) < 0)
		return fail(err, "io_error", "cannot open '%s': %m", fields_get(fields, "init"));
	return 0;
}

int
rootfs_enter(const struct buf *fields, const struct host_files *host, struct error *err)
{
	umask(0);
	if (build_skeleton(fields) < 0 || mount("root", "root", NULL, MS_BIND, NULL) < 0)
		return cannot_isolate(err, "make the sandbox's disk");
	if (make_mount_point("root" INIT_PATH, false) < 0 ||
	    attach(host->init, "root" INIT_PATH) < 0 || share_system() < 0 || mount_writable() < 0)
		return cannot_isolate(err, "mount the system's folders");
	if (mount_kernel_files() < 0)
		return cannot_isolate(err, "mount /dev and /proc");
	if (pivot() < 0 || name_python() < 0 || make_read_only("/") < 0)
		return cannot_isolate(err, "enter the new root");
	umask(022);
	return 0;
}
