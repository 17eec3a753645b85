from playwright.sync_api import expect


def test_the_tab_shows_the_bundles_own_figures_plots_and_credits_as_text(scripted, open_page):
    page = open_page(f"{scripted.url}#about")
    about = page.locator(".cf-about")
    expect(about).to_be_visible()
    for text in (
        "25.0% (12.5% to 50.0%)",
        "8 made-up slices",
        "a slice is non-COVID below 40%, COVID from 60%",
        "<b>Bold</b> ${1 + 1} {{braces}}",
        "Made-up set",
    ):
        expect(about).to_contain_text(text)
    expect(about.locator("h2")).to_contain_text(["Known failures", "How well it does"])
    expect(about.get_by_text("8 made-up slices")).to_be_visible()
    expect(about.locator("img")).to_have_js_property("naturalWidth", 30)
    expect(page.locator("#model-in-use")).to_contain_text(
        "Model scripted-1234, someone/scripted, revision 0123456789"
    )
    expect(page.locator("#space-notice")).to_have_count(0)
