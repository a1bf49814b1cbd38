"""HELPER PROVIDER KIND...: sends one sbx-remote a request of each kind, and prints the replies."""

import os
import socket
import struct
import sys

HEADER = struct.Struct("IIqq")  # version, kind, value and detail, as in lib/wire/wire.h

helper, provider, *kinds = sys.argv[1:]
ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
spare = os.dup(theirs.fileno())
as_fd_3 = (os.POSIX_SPAWN_DUP2, spare, 3)
pid = os.posix_spawn(helper, [helper, provider, "test"], os.environ, file_actions=[as_fd_3])
os.close(spare)
theirs.close()
for kind in kinds:
    reply, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    fields = os.memfd_create("fields")
    os.write(fields, b"sandbox=box\0")
    socket.send_fds(ours, [HEADER.pack(1, int(kind), 0, 0)], [theirs.fileno(), fields])
    theirs.close()
    print(reply.recv(65536)[HEADER.size :].decode())
ours.close()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
