def test_only_its_key_leads_to_a_worklist(http, picture):
    def send():
        key = {"X-Worklist-Key": http.post("covfuse/reading/worklists").json()["key"]}
        http.post(
            "covfuse/reading/uploads?name=a", files={"files": picture.read_bytes()}, headers=key
        )
        return key

    first, second = send(), send()
    pixels = "covfuse/reading/scans/1/pixels/0"
    assert http.get(pixels, headers=first).headers["Cache-Control"] == "no-store"
    assert http.get(pixels).status_code == 410
    assert http.get(pixels, headers={"X-Worklist-Key": "0" * 32}).status_code == 410
    assert http.get("covfuse/reading/scans/1/pixels/-1", headers=first).status_code == 404

    http.post("covfuse/reading/worklist/removal", json={"numbers": [1]}, headers=second)
    assert [http.get(pixels, headers=key).status_code for key in (first, second)] == [200, 404]
