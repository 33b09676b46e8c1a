export { default as EdgeCurveProgram } from "@sigma/edge-curve";
export { createNodeBorderProgram } from "@sigma/node-border";
export { default as Sigma } from "sigma";
