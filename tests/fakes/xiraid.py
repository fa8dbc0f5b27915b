"""A stateful stand-in for the xiRAID daemon, served by grpcio over TLS.

Usage: xiraid.py FOLDER, which holds key.pem, cert.pem and xiraid.pb (a descriptor set). It prints its TLS port and
its plain one. Each line on stdin is JSON that is merged into the state, and is answered with the whole state.

state["faults"] maps a method to a list, of which each call takes one: a status name, "flood" for a reply of 17 MiB,
"drop" to do the work and lose the reply, or "late" to do the work and answer UNAVAILABLE, as a proxy would.
Initialisation and rebuilds advance by half at each raid_show, unless state["hold"] is set.
"""
import json
import sys
import threading
import uuid
from concurrent import futures
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

MINIMUM = {"0": 1, "1": 2, "5": 4, "6": 4, "7": 6, "10": 2, "50": 8, "60": 8, "70": 12, "nm": 8}
state = {
    "arrays": {}, "foreign": {}, "backup": {}, "pools": {}, "faulty": {}, "lit": [], "calls": [], "faults": {}, "hold": False,
    "license": {"status": "valid", "expired": "2099-4-9", "disks": "24", "license_key": "licence-canary"},
}
lock = threading.Lock()


class Refusal(Exception):
    pass


def array_of(request):
    if request.get("name") not in state["arrays"]:
        raise Refusal(f"RAID “{request.get('name')}” not found")
    return state["arrays"][request["name"]]


def paths_of(array):
    return [device[1] for device in array.get("devices", [])]


def advance(array):
    for word, key in (("initing", "init_progress"), ("reconstructing", "recon_progress")):
        if word in array.get("state", []) and not state["hold"]:
            array[key] = array.get(key, 0) + 50
            if array[key] >= 100:
                del array[key]
                array["state"] = ["online", "initialized"]
                array["devices"] = [[slot, path, ["online"]] for slot, path, _ in array["devices"]]


def need_units(request):
    if "units" not in request:
        raise RuntimeError("Unsupported unit: None")


def swap_state(old, new):
    def handler(request):
        array = array_of(request)
        if old not in array["state"]:
            raise Refusal(f"the RAID is not in the state {old}")
        array["state"] = [new if word == old else word for word in array["state"]]
    return handler


def raid_show(request):
    need_units(request)
    for array in state["arrays"].values():
        advance(array)
    return state["arrays"]


def raid_create(request):
    taken = [path for array in [*state["arrays"].values(), *state["foreign"].values()] for path in paths_of(array)]
    drives = request["drives"]
    if request["name"] in state["arrays"] or set(drives) & set(taken) or len(drives) < MINIMUM[request["level"]]:
        raise Refusal("the name or the drives cannot be used")
    state["arrays"][request["name"]] = {
        "name": request["name"], "uuid": str(uuid.uuid4()).upper(), "level": request["level"], "active": True,
        "state": ["online", "initing"], "init_progress": 0, "size": f"{len(drives) - 1} GiB", "sparepool": "-",
        "strip_size": request.get("strip_size", 16), "block_size": request.get("block_size", 4096),
        "devices": [[slot, path, ["online"]] for slot, path in enumerate(drives)], "sched_enabled": 0,
        "merge_read_enabled": 0, "merge_write_enabled": "1", "memory_limit_mb": request.get("memory_limit", 0),
    }


def raid_modify(request):
    array_of(request).update({key.replace("memory_limit", "memory_limit_mb"): value for key, value in request.items()})


def raid_replace(request):
    array, slot = array_of(request), request.get("number", 0)
    array["devices"][slot] = [slot, request["drive"], ["need_recon"]]
    array["state"] = ["online", "degraded", "need_recon"]


def raid_restore(request):
    for array in state["arrays"].values() if request.get("all") else [array_of(request)]:
        if not array["active"]:
            array.update(active=True, state=["online", "initialized"])


def raid_import_apply(request):
    array = state["foreign"].pop(request["uuid"])
    state["arrays"][array["name"]] = {**array, "active": False, "state": ["none"]}


def foreign_on(request):
    drives = set(request.get("drives", []))
    return {key: array for key, array in state["foreign"].items() if not drives or drives & set(paths_of(array))}


def drive_clean(request):
    for key in foreign_on(request):
        del state["foreign"][key]


def pool_show(request):
    need_units(request)
    return state["pools"] or dict.fromkeys(("name", "devices", "serials", "sizes", "state"), "")


METHODS = {
    **{handler.__name__: handler for handler in (
        raid_show, raid_create, raid_modify, raid_replace, raid_restore, raid_import_apply, drive_clean, pool_show)},
    "raid_destroy": lambda request: state["arrays"].pop(array_of(request)["name"]) and None,
    "raid_unload": lambda request: array_of(request).update(active=False, state=["none"]),
    "raid_init_start": swap_state("need_init", "initing"),
    "raid_init_stop": swap_state("initing", "need_init"),
    "raid_recon_start": swap_state("need_recon", "reconstructing"),
    "raid_recon_stop": swap_state("reconstructing", "need_recon"),
    "raid_import_show": foreign_on,
    "config_restore": lambda _: state["arrays"].update(state["backup"]),
    "drive_locate": lambda request: state.update(lit=request.get("drives", [])),
    "drive_faulty_count_show": lambda _: state["faulty"],
    "license_show": lambda _: state["license"],
    "settings_auth_show": lambda _: {"host": "localhost", "port": 6066},
    "settings_scanner_show": lambda _: {"scanner_polling_interval": 1, "smart_polling_interval": 86400, "loed_enabled": 1},
    "settings_cluster_show": lambda _: {"raid_autostart": 1, "pool_autoactivate": 0},
    "settings_faulty_count_show": lambda _: {"faulty_count_threshold": 5},
}


def serve(method, factory):
    reply_type = factory.GetPrototype(method.output_type)

    def handler(message, context):
        request = json_format.MessageToDict(message, preserving_proto_field_name=True)
        with lock:
            state["calls"].append([method.name, request])
            fault = (state["faults"].get(method.name) or [None]).pop(0)
            if fault == "flood":
                return reply_type(message=" " * (17 << 20))
            if fault not in (None, "drop", "late"):
                context.abort(grpc.StatusCode[fault], "injected: 100% on purpose")
            try:
                answer = METHODS[method.name](request)
            except Refusal as refusal:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(refusal))
            except RuntimeError as error:
                context.abort(grpc.StatusCode.INTERNAL, str(error))
            if fault == "late":
                context.abort(grpc.StatusCode.UNAVAILABLE, "upstream reset")
            if fault == "drop":
                context.cancel()
            return reply_type() if answer is None else reply_type(message=json.dumps(answer))

    return grpc.unary_unary_rpc_method_handler(
        handler, factory.GetPrototype(method.input_type).FromString, reply_type.SerializeToString)


def main(folder):
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString((folder / "xiraid.pb").read_bytes()).file[0])
    service, factory = pool.FindServiceByName("xraid.v2.XRAIDService"), message_factory.MessageFactory(pool)
    handlers = {method.name: serve(method, factory) for method in service.methods}
    server = grpc.server(futures.ThreadPoolExecutor(10), [grpc.method_handlers_generic_handler(service.full_name, handlers)])
    identity = grpc.ssl_server_credentials([((folder / "key.pem").read_bytes(), (folder / "cert.pem").read_bytes())])
    port = server.add_secure_port("127.0.0.1:0", identity)
    plain_port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(json.dumps([port, plain_port]), flush=True)
    for line in sys.stdin:
        with lock:
            state.update(json.loads(line))
            print(json.dumps(state), flush=True)
    server.stop(0)


main(Path(sys.argv[1]))
