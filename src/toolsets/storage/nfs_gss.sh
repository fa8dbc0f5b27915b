grep -sqxE 'gssproxy|rpc.svcgssd' /proc/[0-9]*/comm
