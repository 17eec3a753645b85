import re

from playwright.sync_api import expect

DARK = re.compile(r"\bdark\b")


def test_the_chosen_theme_outlasts_a_reload(scripted, open_page):
    page = open_page(f"{scripted.url}#about", color_scheme="light")
    expect(page.locator(".cf-about")).to_be_visible()
    page.get_by_role("button", name="Light / dark").click()
    expect(page.locator("body")).to_have_class(DARK)
    page.reload()
    expect(page.locator(".cf-about")).to_be_visible()
    expect(page.locator("body")).to_have_class(DARK)


def test_the_api_page_leaves_a_review_link_in_the_address(scripted, open_page):
    page = open_page(f"{scripted.url}#review/lead/some-key")
    expect(page.get_by_text("The session did not open")).to_be_visible()
    page.get_by_role("button", name="Use via API").click()
    expect(page).to_have_url(f"{scripted.url}?view=api#review/lead/some-key")
