"""Runs a command in a network of its own that leads nowhere, and that has a web server, a name server and a registry.

Start it in new network, mount and PID namespaces, with a folder for its files and then the command.
"""

import http.server
import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

ADDRESS = "192.0.2.1"
DNS_HEADER_LENGTH = 12
# This answers the question that starts after the header, for a minute, with an IPv4 address.
ANSWER = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(ADDRESS)


class Greeter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello from outside")

    def log_message(self, *_):
        pass


def give_every_name_our_address(server):
    while True:
        query, asker = server.recvfrom(512)
        question = query[DNS_HEADER_LENGTH : query.index(b"\0", DNS_HEADER_LENGTH) + 5]
        wants_ipv4 = question[-4:-2] == b"\0\1"
        header = query[:2] + b"\x81\x80\0\1\0" + bytes([wants_ipv4]) + bytes(4)
        server.sendto(header + question + (ANSWER if wants_ipv4 else b""), asker)


def start_registry(folder):
    settings = {"version": 0.1, "storage": {"filesystem": {"rootdirectory": str(folder / "images")}}}
    (folder / "registry.json").write_text(json.dumps({**settings, "http": {"addr": f"{ADDRESS}:5000"}}))
    with (folder / "registry.log").open("w") as log:
        registry = subprocess.Popen(["docker-registry", "serve", folder / "registry.json"], stdout=log, stderr=log)
    while registry.poll() is None:
        with socket.socket() as connection:
            if connection.connect_ex((ADDRESS, 5000)) == 0:
                return
        time.sleep(0.02)
    sys.exit((folder / "registry.log").read_text())


def firewall():
    return subprocess.run(["iptables", "-S", "-t", "nat"], capture_output=True, check=True).stdout


def main(folder, *command):
    folder = Path(folder)
    subprocess.run(["ip", "-batch", "-"], input=f"link set lo up\naddr add {ADDRESS}/24 dev lo", text=True, check=True)
    # Many machines have their name server on the loopback interface.
    (folder / "resolv.conf").write_text("nameserver 127.0.0.53\n")
    subprocess.run(["mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf"], check=True)
    name_server = socket.socket(type=socket.SOCK_DGRAM)
    name_server.bind(("127.0.0.53", 53))
    threading.Thread(target=give_every_name_our_address, args=(name_server,), daemon=True).start()
    for address in ((ADDRESS, 8000), ("127.0.0.1", 8001)):
        threading.Thread(target=http.server.HTTPServer(address, Greeter).serve_forever, daemon=True).start()
    start_registry(folder)
    before = firewall()
    code = subprocess.run(command, check=False).returncode
    sys.exit(code if firewall() == before else "the firewall has changed")


main(*sys.argv[1:])
