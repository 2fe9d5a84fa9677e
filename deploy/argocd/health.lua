-- The health of a NodeProfile, for Argo CD, which gives the object as `obj`. docs/guides/gitops.md says how to install it.
-- Argo CD opens no string library by default.
local status = obj.status or {}

local function holds(name)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == name then
      return condition.status == "True"
    end
  end
  return false
end

if status.observedGeneration == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "The controller has not seen this generation yet" }
end

-- A pause hides neither a failure, nor that there is nothing to do.
local health = "Progressing"
if holds("Stalled") then
  health = "Degraded"
elseif holds("Ready") then
  health = "Healthy"
elseif status.phase == "Paused" then
  health = "Suspended"
end
return { status = health, message = status.message or status.phase }
