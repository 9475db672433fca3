"""What a new user sees. CI also runs this file against the installed wheel."""

import re
import socket
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from hallu import Workspace


def test_a_click_on_the_grid_shows_that_cells_confusion_matrix(tab):
    requested = set()
    tab.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
    tab.goto("/")
    for study in ("cutoff", "facts"):
        expect(tab.get_by_role("heading", name=study, exact=True)).to_be_visible()

    tab.get_by_test_id("stSidebar").get_by_role("link", name="Grid").click()
    tile = tab.get_by_label("r = 6, n = 3:")
    tile.click()
    expect(tab).to_have_url(re.compile(r"(?=.*study=cutoff)(?=.*r=6)(?=.*n=3)"))

    p = float(re.search(r"[?&]p=([\d.]+)", tab.url)[1])
    cell = Workspace().study("cutoff").grid().set_index(["r", "n", "p"]).loc[6, 3, p]
    for count, outcome in [
        ("true_positives", "caught"),
        ("false_negatives", "missed"),
        ("false_positives", "falsely flagged"),
        ("true_negatives", "cleared"),
    ]:
        expect(tab.get_by_label(f"{int(cell[count])} {outcome}", exact=True)).to_be_visible()

    # The same tile counts again after the picker has moved away from it.
    tab.locator(".st-key-cell_n").get_by_text("5", exact=True).click()
    expect(tab.get_by_text(re.compile(r"Confusion matrix, r\s=\s6, n\s=\s5"))).to_be_visible()
    tile.click()
    expect(tab.get_by_text(re.compile(r"Confusion matrix, r\s=\s6, n\s=\s3"))).to_be_visible()

    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download CSV").first.click()
    assert download.value.path().read_text(encoding="utf-8").startswith("response_id,response,")
    expect(tab.locator('button[aria-label^="Download as CSV"]').first).to_have_css(
        "display", "none"
    )

    tab.get_by_test_id("stSidebar").get_by_role("link", name="Distributions").click()
    expect(tab.get_by_text(re.compile(r"The two KDEs, r\s=\s6, n\s=\s3"))).to_be_visible()
    tab.reload()
    expect(tab.get_by_text(re.compile(r"The two KDEs, r\s=\s6, n\s=\s3"))).to_be_visible()
    for title in ("Grid", "Overview"):
        tab.go_back()
        expect(tab.get_by_role("heading", name=title, exact=True)).to_be_visible()
    assert requested - {None} == {"127.0.0.1"}


def test_the_server_is_for_this_machine_only(server):
    port = urlsplit(server).port

    def status_of_websocket(host):
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            connection.sendall(
                f"GET /_stcore/stream HTTP/1.1\r\nHost: {host}:{port}\r\n"
                f"Origin: http://{host}:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                "\r\n".encode()
            )
            return int(connection.recv(100).split()[1])

    assert status_of_websocket("localhost") == 101
    assert status_of_websocket("elsewhere.invalid") == 403
    listening = {
        connection.laddr.ip
        for child in psutil.Process().children()
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN and connection.laddr.port == port
    }
    assert listening == {"127.0.0.1"}
