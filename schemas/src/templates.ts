/** What prompts and deliverables can call beside Handlebars' own helpers. */
export const TEMPLATE_HELPERS = ["json", "toJson", "eq", "gt", "lt", "formatDate"] as const;
