/* Says why this machine cannot isolate a sandbox, and what would fix that. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "local/keeper/keeper.h"

static bool
setting_is(const char *path, const char *value)
{
	BUF_AUTO struct buf text = { 0 };

	return read_file(AT_FDCWD, path, 64, &text) == 0 && strcmp(buf_string(&text), value) == 0;
}

static const char *
advice(int number)
{
	if (number == ENOSPC)
		return "user namespaces are switched off or used up; as root, raise the limit with "
		       "'sysctl user.max_user_namespaces=15000'";
	if (errno_is_shortage(number))
		return "the machine is short of memory, processes or open files; delete some sandboxes";
	if (number == ENOSYS)
		return "the local sandbox needs Linux 5.14 or later, and no outer seccomp filter that "
		       "hides its calls";
	if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"))
		return "AppArmor restricts user namespaces here; install the profile "
		       "share/apparmor/sbx with 'make apparmor', or our Debian package; see sbx-security(7)";
	if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
		return "user namespaces are forbidden; as root, allow them with "
		       "'sysctl kernel.unprivileged_userns_clone=1'";
	return "something forbids user namespaces or mounts here; a container needs "
	       "'--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
	       "--security-opt systempaths=unconfined'";
}

int
cannot_isolate(struct error *err, const char *step)
{
	int number = errno;

	error_set(err, "isolation_unavailable", "cannot %s (%s), so nothing was run: %s", step,
	    strerror(number), advice(number));
	err->retryable = errno_is_shortage(number);
	return -1;
}
