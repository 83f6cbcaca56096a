// The server's messages name an option as the command line does, such as --scale. Here it is a field of a form.

/** Its label, up to any remark after a comma. */
export function labelOf(option, form) {
  const label = form.querySelector(`[name="${option.replaceAll("-", "_")}"]`)?.labels[0];
  const words = [...(label?.childNodes ?? [])].filter((node) => node.nodeType === Node.TEXT_NODE);
  return words.map((node) => node.data).join("").split(",")[0].trim();
}

/** What is quoted, or names no field of this form, is the user's own text or a whole command, and stays. */
export function withLabels(message, form) {
  return message.replace(/`[^`]*`|\B'[^']*'|\B--([a-z][a-z-]*)\b/g, (found, option) => {
    const label = option && labelOf(option, form);
    return label ? `“${label}”` : found;
  });
}
