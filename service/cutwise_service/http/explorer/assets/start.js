// The server chooses ids, so the examples name `my-session`, `my-records` and `my-graph`. Each stands
// for the newest one that this page has made, and the page makes one if there is none.
const standIns = [
  { name: "my-session", list: "v1/sessions", schema: "NewSession", made: /\/v1\/sessions$/ },
  { name: "my-records", list: "v1/sessions", made: /\/v1\/sessions\/upload$/ },
  {
    name: "my-graph",
    list: "v1/graphs",
    schema: "NewGraph",
    made: /\/v1\/graphs(\/upload|\/[^/]+\/extend)?$/,
  },
];

async function example({ list, schema }) {
  const { components } = await (await fetch("openapi.json")).json();
  const body = JSON.stringify(components.schemas[schema].examples[0]);
  return { url: list, body: new Blob([body], { type: "application/json" }) };
}

function records() {
  const body = new FormData();
  body.set("file", new Blob(["time,card,amount\n2024-03-01,4111,20\n"]), "payments.csv");
  body.set("links", "card");
  body.set("time", "time");
  return { url: "v1/sessions/upload", body };
}

async function make(standIn, authorization) {
  const { url, body } = standIn.schema ? await example(standIn) : records();
  const headers = authorization ? { authorization } : {};
  return (await (await fetch(url, { method: "POST", headers, body })).json()).id;
}

async function fillInIds(request) {
  for (const standIn of standIns) {
    const path = `/${standIn.list}/`;
    if (!request.url.includes(path + standIn.name)) continue;
    standIn.id ??= await make(standIn, request.headers.Authorization);
    request.url = request.url.replace(path + standIn.name, path + (standIn.id ?? standIn.name));
  }
  return request;
}

function rememberIds(reply) {
  for (const standIn of standIns) {
    if (reply.status === 201 && standIn.made.test(reply.url)) standIn.id = reply.obj.id;
    if (reply.status === 204 && reply.url.endsWith(`/${standIn.id}`)) standIn.id = undefined;
  }
  return reply;
}

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#explorer",
  tryItOutEnabled: true,
  validatorUrl: null,
  requestInterceptor: fillInIds,
  responseInterceptor: rememberIds,
});
