/* What every guest finds in its root, apart from its own directories. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "local/keeper/mounts.h"

#define STRING(x) #x
#define NUMBER(x) STRING(x)
#define CPU_DIRECTORY "/sys/devices/system/cpu"

static const char *const directories[] = { "root/dev/pts", "root/dev/mqueue", "root/etc",
	"root/proc", "root/var", ("root" GUEST_OURS "/bin"), ("root" CPU_DIRECTORY),
	("root" CGROUP_MOUNT) };

static const struct {
	const char *path, *text;
} files[] = {
	{ "root/etc/passwd", "root:x:0:0::/root:/bin/sh\n"
	                     "user:x:" NUMBER(GUEST_ID) ":" NUMBER(GUEST_ID) ":user:" GUEST_HOME ":/bin/sh\n"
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
	{ "root/etc/localtime", "/usr/share/zoneinfo/UTC" },
	{ "root/var/run", "/run" },
	{ "root/var/lock", "/tmp" },
};

static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
	"/dev/urandom", "/dev/tty" };

/* The host files that programs need.  None of them identifies a user or holds a secret. */
static const char *const host_system[] = { "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/protocols",
	"/etc/services", "/etc/mime.types", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
	"/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/fonts", "/etc/matplotlibrc",
	"/etc/maven/m2.conf", "/etc/maven/logging", "/etc/R", "/etc/mono", "/etc/php.d" };

/* Copies a resolver file, so that names resolve under --net open as they do on the host. */
static int
append_host_file(const char *path)
{
	AUTO_FREE char *inside = xformat("root%s", path);
	BUF_AUTO struct buf text = { 0 };

	read_file(AT_FDCWD, path, 1 << 20, &text);
	return write_file(AT_FDCWD, inside, O_CREAT | O_APPEND, buf_string(&text));
}

/* Many programs and models say `python`, which Debian does not install. */
static int
name_python(const char *system)
{
	AUTO_FREE char *local = xformat("%s/usr/local/bin/python3", system);
	struct stat info;

	return symlink(lstat(local, &info) == 0 ? "/usr/local/bin/python3" : "/usr/bin/python3",
	    "root" GUEST_OURS "/bin/python");
}

static int
link_programs(const struct buf *fields)
{
	FIELDS_EACH (pair, fields, "program") {
		int len = (int)strcspn(pair, "=");
		AUTO_FREE char *link = xformat("root" GUEST_OURS "/bin/%.*s", len, pair);

		if (pair[len] && symlink(pair + len + 1, link) < 0 && errno != EEXIST)
			return -1;
	}
	return 0;
}

/* Every mount point is made now, so that none can be one of an image's links. */
int
skeleton_build(const struct buf *fields)
{
	for (size_t i = 0; i < COUNT(directories); i++)
		if (make_mount_point(directories[i], true) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(devices); i++) {
		AUTO_FREE char *path = xformat("root%s", devices[i]);

		if (make_mount_point(path, false) < 0)
			return -1;
	}
	for (size_t i = 0; i < COUNT(files); i++)
		if (write_file(AT_FDCWD, files[i].path, O_CREAT, files[i].text) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlink(links[i].text, links[i].path) < 0)
			return -1;
	if (fields_get(fields, "net") &&
	    (write_file(AT_FDCWD, "root/etc/nsswitch.conf", O_CREAT, "hosts: files dns\n") < 0 ||
	        append_host_file("/etc/resolv.conf") < 0 || append_host_file("/etc/hosts") < 0))
		return -1;
	/* A mounted repository may belong to a user whom the guest does not know. */
	if (fields_get(fields, "mount") &&
	    write_file(AT_FDCWD, "root/etc/gitconfig", O_CREAT, "[safe]\n\tdirectory = *\n") < 0)
		return -1;
	if (make_mount_point("root" INIT_PATH, false) < 0 || link_programs(fields) < 0)
		return -1;
	return name_python(fields_get(fields, "image") ? "image" : "");
}

/* Debian's /usr/lib/jvm/java-17-openjdk-amd64 keeps its settings in /etc/java-17-openjdk. */
static int
add_java_settings(void)
{
	DIR *installed = opendir("/usr/lib/jvm");
	int status = 0;

	for (const struct dirent *entry;
	     installed && status == 0 && (entry = readdir(installed));) {
		const char *arch = strrchr(entry->d_name, '-');

		if (entry->d_type != DT_LNK && strncmp(entry->d_name, "java-", 5) == 0) {
			AUTO_FREE char *path =
			    xformat("/etc/%.*s", (int)(arch - entry->d_name), entry->d_name);

			status = mirror_host_path(path);
		}
	}
	if (installed)
		closedir(installed);
	return status;
}

/* Debian's PHP loads the extensions that these list.  php.ini may hold passwords, and is left out.
 */
static int
add_php_settings(void)
{
	DIR *versions = opendir("/etc/php");
	int status = 0;

	for (const struct dirent *entry; versions && status == 0 && (entry = readdir(versions));) {
		AUTO_FREE char *enabled = xformat("/etc/php/%s/cli/conf.d", entry->d_name),
		               *available = xformat("/etc/php/%s/mods-available", entry->d_name);

		if (entry->d_type == DT_DIR && *entry->d_name != '.')
			status = mirror_host_path(enabled) < 0 ? -1 : mirror_host_path(available);
	}
	if (versions)
		closedir(versions);
	return status;
}

int
skeleton_add_system(void)
{
	for (size_t i = 0; i < COUNT(host_system); i++)
		if (mirror_host_path(host_system[i]) < 0)
			return -1;
	return add_java_settings() < 0 ? -1 : add_php_settings();
}

int
skeleton_add_kernel_files(const struct buf *fields)
{
	const unsigned long plain = MS_NOSUID | MS_NOEXEC;

	if (mirror_host_path(CPU_DIRECTORY) < 0 || forbid_devices() < 0)
		return -1;
	for (size_t i = 0; i < COUNT(devices); i++) {
		AUTO_FREE char *path = xformat("root%s", devices[i]);

		if (mount(devices[i], path, NULL, MS_BIND, NULL) < 0)
			return -1;
	}
	/*
	 * A device on a read-only mount still takes writes, but its mode and times cannot change.
	 */
	if (seal_mirrors() < 0)
		return -1;
	/* The number of terminals is limited, because the whole machine shares one pool. */
	if (mount("devpts", "root/dev/pts", "devpts", plain, "ptmxmode=666,mode=620,max=64") < 0 ||
	    mount("proc", "root/proc", "proc", plain | MS_NODEV, NULL) < 0)
		return -1;
	/* Message queues can be listed only here, and sbx-loop removes them between attempts. */
	if (mount("mqueue", "root/dev/mqueue", "mqueue", plain | MS_NODEV, NULL) < 0 &&
	    errno != ENODEV)
		return -1;
	/*
	 * Hide /proc/keys, which would list the keys of the host user whose uid the guest has.
	 * This bind mount is read-only too.
	 */
	if (mount("root/dev/null", "root/proc/keys", NULL, MS_BIND, NULL) < 0 && errno != ENOENT)
		return -1;
	return resources_show(fields);
}
