"""Gradio's components in the colors of the report. The fonts come with Gradio."""

import gradio as gr

# Variable: (light, dark).
_PAGE, _CARD, _BORDER = ("#f5f4f0", "#12161b"), ("#ffffff", "#1b2129"), ("#dddcd6", "#3a4450")
_TEXT, _MUTED, _TINT = ("#1c2127", "#e8ebee"), ("#5c6570", "#a0aab5"), ("#f1f0ec", "#29313c")
_COLORS = {
    "body_background_fill": _PAGE,
    "background_fill_primary": _CARD,
    "background_fill_secondary": _TINT,
    "block_background_fill": _CARD,
    "input_background_fill": _CARD,
    "body_text_color": _TEXT,
    "body_text_color_subdued": _MUTED,
    "block_title_text_color": _MUTED,
    "border_color_primary": _BORDER,
    "input_border_color": _BORDER,
    "input_border_color_focus": _TEXT,
    "slider_color": _TEXT,
    "button_primary_background_fill": _TEXT,
    "button_primary_background_fill_hover": ("#3a4450", "#ffffff"),
    "button_primary_border_color": _TEXT,
    "button_primary_text_color": _CARD,
    "button_secondary_background_fill": _CARD,
    "button_secondary_background_fill_hover": _TINT,
    "button_secondary_border_color": _BORDER,
    "button_secondary_text_color": _TEXT,
    "checkbox_label_background_fill": _TINT,
}

# Gradio's copy of the semi-bold weight lacks most Latin letters.
THEME = gr.themes.Base(
    primary_hue="sky",
    neutral_hue="gray",
    font=[gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"],
    font_mono=[gr.themes.LocalFont("IBM Plex Mono"), "monospace"],
).set(
    **{name: light for name, (light, _) in _COLORS.items()},
    **{f"{name}_dark": dark for name, (_, dark) in _COLORS.items()},
    input_border_width="1px",
    input_radius="8px",
    input_text_size="15px",
    button_border_width="1px",
    button_large_radius="8px",
    button_large_text_size="15px",
    button_medium_text_size="14px",
    button_small_text_size="13px",
    button_small_radius="99px",
)
