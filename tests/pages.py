"""What every page must do in a browser."""

_CONTRAST = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => parts(colour).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, at) => sum + v * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = each => parts(getComputedStyle(each).backgroundColor)[3] === 0
    ? behind(each.parentElement) : getComputedStyle(each).backgroundColor;
  const hasText = each => [...each.childNodes].some(e => e.nodeType === 3 && e.data.trim());
  return Math.min(...[...document.querySelectorAll("main *")]
    .filter(each => each.checkVisibility() && hasText(each)).map(each => {
      const style = getComputedStyle(each);
      const ratio = light(each.tagName === "text" ? style.fill : style.color) / light(behind(each));
      return Math.max(ratio, 1 / ratio);
    }));
}"""


def least_contrast(tab):
    """WCAG's ratio, over all the visible text in light and dark mode."""
    found = []
    for scheme in "dark", "light":
        tab.emulate_media(color_scheme=scheme)
        found.append(tab.evaluate(_CONTRAST))
    return min(found)


def assert_fits_a_phone(tab):
    tab.set_viewport_size({"width": 320, "height": 640})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
