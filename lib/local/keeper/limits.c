/* Decides where a sandbox's cgroup goes, and starts the jail so that the guest can see it. */
#include "base/os.h"
#include "local/keeper/keeper.h"

/*
 * A cgroup namespace takes its root from the process that makes it.  So the keeper clones the jail
 * from within the guest's cgroup, and then both leave it to the commands.
 */
static int
start_within(struct buf *fields, struct jail *jail, const struct cgroup *cgroup, struct error *err)
{
	FD_AUTO int home = cgroup_visit(cgroup);

	if (home < 0)
		return cannot_isolate(err, "enter the sandbox's cgroup");
	fields_add(fields, "own_cgroup", "");

	int status = jail_start(fields, jail, err);

	if (cgroup_return(home, jail->init) < 0 && status == 0)
		return cannot_isolate(err, "leave the sandbox's cgroup");
	return status;
}

int
limits_start_jail(struct buf *fields, struct jail *jail, struct cgroup *cgroup, struct error *err)
{
	const char *chosen = fields_get(fields, "cgroup");
	long long memory = fields_number(fields, "memory");

	/* Under v1 the guest never sees its cgroup, so that is made while the jail is built. */
	if (!cgroup_is_unified())
		return jail_start(fields, jail, err) < 0
		    ? -1
		    : cgroup_obtain(chosen, memory, cgroup, err);
	/* Only a cgroup that the user asked for must be had. */
	if (cgroup_obtain(chosen ? chosen : scope_obtain(), memory, cgroup, err) < 0 && chosen)
		return -1;
	return cgroup->directory < 0 ? jail_start(fields, jail, err)
	                             : start_within(fields, jail, cgroup, err);
}
