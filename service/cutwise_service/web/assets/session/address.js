// The place within a session: `#explore&node=ID`, or `#review` with `&find=CLASS`, `&since=7d`
// or `&check=1`. It is in the fragment, which a browser sends to no server.

export function place() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    reviewing: fields.has("review"),
    node: fields.get("node"),
    order: {
      find: fields.get("find"),
      check: Number(fields.get("check")) || null,
      since: fields.get("since"),
    },
  };
}

export function address(mode, fields = {}) {
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return [`#${mode}`, ...given.map((field) => new URLSearchParams([field]))].join("&");
}
